#include "sim/engine/clock_tree.hpp"

#include <algorithm>
#include <array>

namespace gridlock::sim {
namespace {

using NodePtr = boost::intrusive_ptr<ClockNode>;

constexpr unsigned kFanOut = 8;
constexpr unsigned kBlockLevel = 2;

/// How many low bits of an ActorId a node of each level spans.
constexpr std::array<unsigned, 11> kSpanBits{5, 8, kThreadBits, 13, 16, 19, 22, 25, 28, 31, 34};

/// A release builds a few nodes and frees as many, so each OS thread keeps some for reuse.
template <class Node>
class Recycled {
 public:
  static void* operator new(std::size_t bytes) {
    Spares& own = spares();
    return own.count != 0 ? own.nodes[--own.count] : ::operator new(bytes);
  }

  static void operator delete(void* node) {
    Spares& own = spares();
    if (own.count == own.nodes.size()) return ::operator delete(node);
    own.nodes[own.count++] = node;
  }

 private:
  struct Spares {
    ~Spares() {
      std::for_each_n(nodes.begin(), count, [](void* node) { ::operator delete(node); });
    }

    std::size_t count = 0;
    std::array<void*, 32> nodes{};
  };

  static Spares& spares() {
    // Not initial-exec: Python loads this code late, when the room for such variables may be used up.
    static thread_local Spares own;
    return own;
  }

  Recycled() = default;
  friend Node;
};

struct Leaf : ClockNode, Recycled<Leaf> {
  std::array<Tick, model::kWarpSize> ticks{};
};

struct Branch : ClockNode, Recycled<Branch> {
  std::array<NodePtr, kFanOut> children{};
};

Leaf& as_leaf(ClockNode& node) {
  return static_cast<Leaf&>(node);
}

Branch& as_branch(ClockNode& node) {
  return static_cast<Branch&>(node);
}

bool spans(unsigned level, ActorId actor) {
  return std::uint64_t{actor} >> kSpanBits[level] == 0;
}

unsigned child_index(unsigned level, ActorId actor) {
  return (actor & ((std::uint64_t{1} << kSpanBits[level]) - 1)) >> kSpanBits[level - 1];
}

NodePtr new_node(unsigned level) {
  ClockNode* node = level == 0 ? static_cast<ClockNode*>(new Leaf) : new Branch;
  node->level = static_cast<std::uint8_t>(level);
  return node;
}

NodePtr copy_of(ClockNode& node) {
  ClockNode* copy = node.level == 0 ? static_cast<ClockNode*>(new Leaf(as_leaf(node))) : new Branch(as_branch(node));
  copy->references = 0;
  return copy;
}

/// A tree is only as tall as its highest actor needs, and is the first child of a taller one.
void lift(NodePtr& root, unsigned level) {
  while (root->level < level) {
    NodePtr parent = new_node(root->level + 1);
    parent->ceiling = root->ceiling;
    as_branch(*parent).children[0] = std::move(root);
    root = std::move(parent);
  }
}

/// `node` is one of the operands if that one holds the other, and otherwise new, with no reference yet.
struct Joined {
  ClockNode* node = nullptr;
  bool left_suffices = false;
  bool right_suffices = false;
};

Joined either(ClockNode* left, ClockNode* right, bool left_suffices, bool right_suffices) {
  return {.node = right_suffices ? right : left, .left_suffices = left_suffices, .right_suffices = right_suffices};
}

Joined fresh(ClockNode* node, const ClockNode& left, const ClockNode& right, Tag tag) {
  node->level = left.level;
  node->known_up_to = std::max(left.known_up_to, right.known_up_to);
  node->ceiling = std::max(left.ceiling, right.ceiling);
  node->tag = tag;
  return {.node = node};
}

Joined join_leaves(Leaf& left, Leaf& right, Tick known_up_to, Tag tag) {
  // Counting, rather than testing, lets the compiler vectorise the loop.
  unsigned left_ahead = 0;
  unsigned right_ahead = 0;
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    left_ahead += left.ticks[lane] > std::max(right.ticks[lane], known_up_to) ? 1 : 0;
    right_ahead += right.ticks[lane] > std::max(left.ticks[lane], known_up_to) ? 1 : 0;
  }
  if (left_ahead == 0 || right_ahead == 0) return either(&left, &right, right_ahead == 0, left_ahead == 0);
  auto* leaf = new Leaf;
  std::ranges::transform(left.ticks, right.ticks, leaf->ticks.begin(), [](Tick a, Tick b) { return std::max(a, b); });
  return fresh(leaf, left, right, tag);
}

Joined join_nodes(ClockNode* left, ClockNode* right, Tick known_up_to, Tag tag);

Joined join_branches(Branch& left, Branch& right, Tick known_up_to, Tag tag) {
  const Tick below = std::max({known_up_to, left.known_up_to, right.known_up_to});
  bool left_suffices = std::max(left.known_up_to, known_up_to) == below;
  bool right_suffices = std::max(right.known_up_to, known_up_to) == below;
  std::array<ClockNode*, kFanOut> children{};
  for (unsigned index = 0; index < kFanOut; ++index) {
    children[index] = left.children[index].get();
    if (left.children[index] == right.children[index]) continue;
    const Joined child = join_nodes(children[index], right.children[index].get(), below, tag);
    children[index] = child.node;
    left_suffices = left_suffices && child.left_suffices;
    right_suffices = right_suffices && child.right_suffices;
  }
  if (left_suffices || right_suffices) return either(&left, &right, left_suffices, right_suffices);
  auto* branch = new Branch;
  std::ranges::copy(children, branch->children.begin());
  return fresh(branch, left, right, tag);
}

/// `known_up_to` is the highest such value of any ancestor of these nodes, in either tree.
Joined join_nodes(ClockNode* left, ClockNode* right, Tick known_up_to, Tag tag) {
  const bool left_suffices =
      right == nullptr || right->ceiling <= std::max(known_up_to, left != nullptr ? left->known_up_to : 0);
  const bool right_suffices =
      left == nullptr || left->ceiling <= std::max(known_up_to, right != nullptr ? right->known_up_to : 0);
  if (left_suffices || right_suffices) return either(left, right, left_suffices, right_suffices);
  if (left->tag.lineage != 0 && left->tag.lineage == right->tag.lineage) {
    return either(left, right, left->tag.version >= right->tag.version, right->tag.version >= left->tag.version);
  }
  if (left->level == 0) return join_leaves(as_leaf(*left), as_leaf(*right), known_up_to, tag);
  return join_branches(as_branch(*left), as_branch(*right), known_up_to, tag);
}

}  // namespace

void destroy(ClockNode* node) {
  if (node->level == 0) {
    delete &as_leaf(*node);
  } else {
    delete &as_branch(*node);
  }
}

bool ClockTree::knows(ActorId actor, Tick tick) const {
  return knows_lanes(actor, model::lane_bit(lane_of(actor)), tick);
}

bool ClockTree::knows_lanes(ActorId member, model::LaneMask lanes, Tick tick) const {
  ClockNode* node = root_.get();
  if (node == nullptr || !spans(node->level, member)) return false;
  while (node != nullptr && tick <= node->ceiling) {
    if (tick <= node->known_up_to) return true;
    if (node->level == 0) {
      bool knows_all = true;
      model::for_each_lane(lanes, [&](unsigned lane) { knows_all &= tick <= as_leaf(*node).ticks[lane]; });
      return knows_all;
    }
    node = as_branch(*node).children[child_index(node->level, member)].get();
  }
  return false;
}

bool ClockTree::knows_anything_of(unsigned block) const {
  const ActorId member = actor_of({.block = block});
  ClockNode* node = root_.get();
  if (node == nullptr || !spans(node->level, member)) return false;
  while (node != nullptr && node->known_up_to == 0 && node->level > kBlockLevel) {
    node = as_branch(*node).children[child_index(node->level, member)].get();
  }
  return node != nullptr && node->ceiling != 0;
}

void ClockTree::join_different(const ClockTree& other, Tag tag) {
  NodePtr right = other.root_;
  if (!root_) {
    root_ = std::move(right);
    return;
  }
  lift(root_, right->level);
  lift(right, root_->level);
  root_ = join_nodes(root_.get(), right.get(), 0, tag).node;
}

/// Makes the path to a node this tree's own, copying only what is shared.
ClockNode& ClockTree::editable_node(ActorId member, unsigned level, Tick tick, Tag tag) {
  unsigned height = root_ ? std::max<unsigned>(level, root_->level) : level;
  while (!spans(height, member)) {
    ++height;
  }
  if (root_) lift(root_, height);
  for (NodePtr* link = &root_;; --height) {
    if (!*link) {
      *link = new_node(height);
    } else if ((*link)->references > 1) {
      *link = copy_of(**link);
    }
    ClockNode& node = **link;
    node.ceiling = std::max(node.ceiling, tick);
    node.tag = tag;
    if (height == level) return node;
    link = &as_branch(node).children[child_index(height, member)];
  }
}

void ClockTree::raise_lanes(ActorId member, model::LaneMask lanes, Tick tick, Tag tag) {
  Leaf& leaf = as_leaf(editable_node(member, 0, tick, tag));
  model::for_each_lane(lanes, [&](unsigned lane) { leaf.ticks[lane] = std::max(leaf.ticks[lane], tick); });
}

void ClockTree::raise_known_up_to(ActorId member, unsigned level, Tick tick, Tag tag) {
  Branch& branch = as_branch(editable_node(member, level, tick, tag));
  branch.known_up_to = std::max(branch.known_up_to, tick);
  for (NodePtr& child : branch.children) {
    if (child && child->ceiling <= branch.known_up_to) child.reset();
  }
}

void ClockTree::raise_block(ActorId member, Tick tick, Tag tag) {
  raise_known_up_to(member, kBlockLevel, tick, tag);
}

void ClockTree::raise_blocks(unsigned first, unsigned count, Tick tick) {
  while (count != 0) {
    unsigned level = kBlockLevel;
    unsigned span = 1;
    for (; first % (span * kFanOut) == 0 && span * kFanOut <= count; span *= kFanOut) {
      ++level;
    }
    raise_known_up_to(actor_of({.block = first}), level, tick, {});
    first += span;
    count -= span;
  }
}

}  // namespace gridlock::sim
