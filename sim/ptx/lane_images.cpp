#include "sim/ptx/lane_images.hpp"

#include <cstring>
#include <type_traits>

namespace gridlock::ptx {
namespace {

/// Equal values must give equal bytes, so nothing with padding goes in whole.
template <class... Fields>
  requires(std::has_unique_object_representations_v<Fields> && ...)
void put(std::string& image, const Fields&... fields) {
  (image.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
}

void put_taint(std::string& image, const sim::Taint& taint) {
  put(image, taint.bits);
  if (taint) put(image, taint.site, taint.region, taint.offset, taint.computed);
}

template <class Item>
void put_all(std::string& image, const std::vector<Item>& items) {
  put(image, items.size());
  image.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
}

class ImageReader {
 public:
  explicit ImageReader(const std::string& image) : next_(image.data()) {}

  template <class... Fields>
  void take(Fields&... fields) {
    (std::memcpy(&fields, std::exchange(next_, next_ + sizeof fields), sizeof fields), ...);
  }

  template <class Field>
  Field next() {
    Field field{};
    take(field);
    return field;
  }

  sim::Taint next_taint() {
    sim::Taint taint{.bits = next<std::uint64_t>()};
    if (taint) take(taint.site, taint.region, taint.offset, taint.computed);
    return taint;
  }

  template <class Byte>
  void take_all(std::vector<Byte>& bytes) {
    const auto size = next<std::size_t>();
    const auto* first = reinterpret_cast<const Byte*>(std::exchange(next_, next_ + size));
    bytes.assign(first, first + size);
  }

 private:
  const char* next_;
};

void load_registers(ImageReader& reader, WarpContext& warp, unsigned lane) {
  for (Reg reg = reader.next<Reg>(); reg != kNoReg; reader.take(reg)) {
    reader.take(warp.rows[reg][lane]);
  }
  for (Reg reg = reader.next<Reg>(); reg != kNoReg; reader.take(reg)) {
    reader.take(warp.rows[reg][lane]);
    warp.set_taint(reg, lane, reader.next_taint());
  }
}

void load_stack(ImageReader& reader, WarpContext& warp, unsigned lane) {
  LaneStack& stack = warp.stacks[lane];
  reader.take(stack.base, stack.top);
  stack.frames.resize(reader.next<std::size_t>());
  for (Frame& frame : stack.frames) {
    reader.take(frame.call, frame.site, frame.caller_base, frame.caller_top);
    frame.saved.resize(reader.next<std::size_t>());
    for (Value& value : frame.saved) {
      reader.take(value.bits);
      value.taint = reader.next_taint();
    }
  }
  reader.take_all(stack.bytes);
  reader.take_all(stack.flags);
  for (std::size_t address = 0; address < stack.flags.size(); ++address) {
    if ((stack.flags[address] & sim::flag::detailed) == 0) continue;
    warp.undefined_locals.write(warp.stack_bytes(lane, address, 1), reader.next_taint());
  }
}

}  // namespace

sim::LocalState LaneImages::save(WarpContext& warp, unsigned lane) {
  image_.clear();
  if (model::has_lane(warp.live, lane)) {
    put(image_, warp.grid->number, warp.positions.of(lane), model::has_lane(warp.awaiting, lane));
    save_registers(warp, lane);
    if (!warp.stacks.empty()) save_stack(warp, lane);
  }
  if (const auto found = numbers_.find(image_); found != numbers_.end()) return found->second;
  const std::string& kept = images_.emplace_back(image_);
  return numbers_[kept] = static_cast<sim::LocalState>(images_.size());
}

// Using an undefined value is a finding even where the value decides nothing, so every such register is kept.
void LaneImages::save_registers(const WarpContext& warp, unsigned lane) {
  mattering_.for_each(warp, lane, [&](Reg reg) { put(image_, reg, warp.rows[reg][lane]); });
  put(image_, kNoReg);
  for (Reg reg = 0; reg < warp.tainted.size(); ++reg) {
    if (!model::has_lane(warp.tainted[reg], lane)) continue;
    put(image_, reg, warp.rows[reg][lane]);
    put_taint(image_, warp.taints[reg][lane]);
  }
  put(image_, kNoReg);
}

void LaneImages::save_stack(WarpContext& warp, unsigned lane) {
  const LaneStack& stack = warp.stacks[lane];
  put(image_, stack.base, stack.top, stack.frames.size());
  for (const Frame& frame : stack.frames) {
    put(image_, frame.call, frame.site, frame.caller_base, frame.caller_top, frame.saved.size());
    for (const Value& value : frame.saved) {
      put(image_, value.bits);
      put_taint(image_, value.taint);
    }
  }
  put_all(image_, stack.bytes);
  put_all(image_, stack.flags);
  for (std::size_t address = 0; address < stack.flags.size(); ++address) {
    if ((stack.flags[address] & sim::flag::detailed) == 0) continue;
    put_taint(image_, warp.undefined_locals.read(warp.stack_bytes(lane, address, 1), 0));
  }
}

void LaneImages::load(sim::LocalState image, WarpContext& warp, unsigned lane) const {
  warp.live = model::lane_bit(lane);
  warp.awaiting = 0;
  warp.positions.move(model::lane_bit(lane), {});
  warp.tainted.clear();
  for (Row& row : warp.rows) {
    row[lane] = 0;
  }
  if (image == sim::kNotStarted) {
    if (!warp.stacks.empty()) warp.stacks[lane] = {.top = warp.grid->program->routines.front().frame_bytes};
    return;
  }
  ImageReader reader(images_[image - 1]);
  reader.next<decltype(GridContext::number)>();
  Position position;
  reader.take(position);
  warp.positions.move(model::lane_bit(lane), position);
  if (reader.next<bool>()) warp.awaiting = warp.live;
  load_registers(reader, warp, lane);
  if (!warp.stacks.empty()) load_stack(reader, warp, lane);
}

}  // namespace gridlock::ptx
