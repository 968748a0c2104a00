// PTX ISA, "Comparison and Selection Instructions", "Half Precision Comparison Instructions" and "testp".
#include "sim/ptx/arithmetic/loops.hpp"
#include "sim/ptx/arithmetic/numbers.hpp"
#include "sim/ptx/arithmetic/spread.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

Word outcome_of(std::int64_t left, std::int64_t right) {
  return (left < right ? Word{kLess} : 0) | (left == right ? Word{kEqual} : 0) | (left > right ? Word{kGreater} : 0);
}

/// Numbers are in the order of their ranks, and the two zeros share one.
std::int64_t float_rank(const model::FloatFormat& format, Word bits) {
  const auto magnitude = static_cast<std::int64_t>(format.magnitude(bits));
  return format.is_negative(bits) ? -magnitude : magnitude;
}

Word float_outcome(const model::FloatFormat& format, Word left, Word right) {
  const Word outcome = outcome_of(float_rank(format, left), float_rank(format, right));
  return format.is_nan(std::max<std::int64_t>(format.magnitude(left), format.magnitude(right))) ? Word{kUnordered}
                                                                                                : outcome;
}

Word test_integers(const Options& options, Operands in) {
  const Width& width = options.source.width;
  return (outcome_of(width.rank(in.a), width.rank(in.b)) & options.comparison) != 0 ? 1 : 0;
}

/// For a comparison of integers that is true for `outcome` alone, or for all but it.
template <Outcome outcome>
Word test_for(const Options& options, Operands in) {
  const Width& width = options.source.width;
  const bool holds = outcome == kEqual  ? ((in.a ^ in.b) & width.mask) == 0
                     : outcome == kLess ? width.rank(in.a) < width.rank(in.b)
                                        : width.rank(in.a) > width.rank(in.b);
  const Word is_inverted{options.comparison != outcome};
  return Word{holds} ^ is_inverted;
}

Word test_floats(const Options& options, Operands in) {
  return (float_outcome(options.source.format, in.a, in.b) & options.comparison) != 0 ? 1 : 0;
}

Word test_any(const Options& options, Operands in) {
  if (!options.source.is_float) return test_integers(options, in);
  const model::FloatFormat& format = options.source.format;
  return test_floats(options, {after_ftz(options, format, in.a), after_ftz(options, format, in.b), 0, 0, 0});
}

Word combined(const Options& options, Word test, Word predicate) {
  return options.combination >> (2 * (predicate & 1) + test) & 1;
}

Word compare(const Options& options, Operands in) {
  return combined(options, test_any(options, in), in.c);
}

Word compare_complement(const Options& options, Operands in) {
  return combined(options, test_any(options, in) ^ 1, in.c);
}

Word compare_upper_halves(const Options& options, Operands in) {
  return compare(options, {in.a >> 16, in.b >> 16, in.c, 0, 0});
}

Word set(const Options& options, Operands in) {
  const Word truth = options.type.is_float ? options.type.format.one() : options.type.width.mask;
  if (!options.source.is_pair) return truth * compare(options, in);
  return (truth & 0xffff) * (compare_upper_halves(options, in) << 16 | compare(options, in));
}

Word select_by_predicate(const Options& /*options*/, Operands in) {
  return in.b ^ ((in.a ^ in.b) & -(in.c & 1));
}

Word select_by_integer(const Options& /*options*/, Operands in) {
  return (in.c & kS32.sign) == 0 ? in.a : in.b;
}

Word select_by_float(const Options& options, Operands in) {
  const Word outcome = float_outcome(model::kF32, after_ftz(options, model::kF32, in.c), 0);
  return (outcome & (kEqual | kGreater)) != 0 ? in.a : in.b;
}

enum FloatClass : std::uint8_t { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNan = 8 };

/// The manual counts zero as normal.
FloatClass class_of(const model::FloatFormat& format, Word bits) {
  if (format.is_nan(bits)) return kNan;
  if (!format.is_finite(bits)) return kInfinite;
  return format.magnitude(format.flushed(bits)) == format.magnitude(bits) ? kNormal : kSubnormal;
}

template <unsigned classes>
Word is_among(const Options& options, Operands in) {
  return (class_of(options.type.format, in.a) & classes) != 0 ? 1 : 0;
}

constexpr auto kComparisonForms = std::to_array<Form>({
    {"setp eq|ne $bits|$int", "pred = t t", kFast<test_for<kEqual>>, kCompares},
    {"setp lt|ge $int", "pred = t t", kFast<test_for<kLess>>, kCompares},
    {"setp gt|le $int", "pred = t t", kFast<test_for<kGreater>>, kCompares},
    {"setp lo|ls|hi|hs $unsigned", "pred = t t", kFast<test_integers>, kCompares},
    {"setp $relation f16|bf16|f32|f64", "pred = t t", kFast<test_floats>, kCompares},

    {"setp eq|ne {$logic} $bits", "pred pred? = t t pred?", compare, kCompares, compare_complement},
    {"setp $order {$logic} $int", "pred pred? = t t pred?", compare, kCompares, compare_complement},
    {"setp lo|ls|hi|hs {$logic} $unsigned", "pred pred? = t t pred?", compare, kCompares, compare_complement},
    {"setp $relation {$logic} {ftz} f32", "pred pred? = t t pred?", compare, kCompares, compare_complement},
    {"setp $relation {$logic} f64", "pred pred? = t t pred?", compare, kCompares, compare_complement},
    {"setp $relation {$logic} {ftz} f16", "pred = t t pred?", compare, kCompares},
    {"setp $relation {$logic} bf16", "pred = t t pred?", compare, kCompares},
    {"setp $relation {$logic} {ftz} f16x2", "pred pred = t t pred?", compare, kCompares, compare_upper_halves},
    {"setp $relation {$logic} bf16x2", "pred pred = t t pred?", compare, kCompares, compare_upper_halves},

    {"set eq|ne {$logic} $truth $bits", "t = s s pred?", set, kCompares},
    {"set $order {$logic} $truth $int", "t = s s pred?", set, kCompares},
    {"set lo|ls|hi|hs {$logic} $truth $unsigned", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} $truth f32|f64", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} ftz $int32|f32|f16 f32", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} {ftz} $int16|$int32|f16 f16", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} bf16 f16", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} $int16|$int32|bf16 bf16", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} {ftz} $int32|f16x2 f16x2", "t = s s pred?", set, kCompares},
    {"set $relation {$logic} $int32|bf16x2 bf16x2", "t = s s pred?", set, kCompares},

    {"selp $bits|$int|f32|f64", "t = t t pred", kFast<select_by_predicate>, kMoves<2>},
    {"slct $bits|$int|f32|f64 s32", "t = t t s", select_by_integer, kMoves<2>},
    {"slct {ftz} $bits|$int|f32|f64 f32", "t = t t s", select_by_float, kMoves<2>},

    {"testp finite f32|f64", "pred = t", is_among<kNormal | kSubnormal>},
    {"testp infinite f32|f64", "pred = t", is_among<kInfinite>},
    {"testp number f32|f64", "pred = t", is_among<kNormal | kSubnormal | kInfinite>},
    {"testp notanumber f32|f64", "pred = t", is_among<kNan>},
    {"testp normal f32|f64", "pred = t", is_among<kNormal>},
    {"testp subnormal f32|f64", "pred = t", is_among<kSubnormal>},
});

}  // namespace

std::span<const Form> comparison_forms() {
  return kComparisonForms;
}

}  // namespace gridlock::ptx::arithmetic
