#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace oncepay {

// Narrows down a batch that has met a lock or a fault: into up to eight parts, between users if
// there are several, and else anywhere. The items must be in the order of `user_of`.
template <typename Item, typename UserOf>
std::vector<std::span<Item>> SplitByUser(std::span<Item> items, const UserOf& user_of) {
  const bool by_user = user_of(items.front()) != user_of(items.back());
  std::vector<size_t> starts;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i == 0 || !by_user || user_of(items[i - 1]) != user_of(items[i])) starts.push_back(i);
  }
  const size_t units = starts.size();
  starts.push_back(items.size());
  std::vector<std::span<Item>> parts(std::min<size_t>(8, units));
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t start = starts[i * units / parts.size()];
    parts[i] = items.subspan(start, starts[(i + 1) * units / parts.size()] - start);
  }
  return parts;
}

}  // namespace oncepay
