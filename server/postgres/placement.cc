#include "postgres/placement.h"

#include <map>

#include "postgres/postgres_sql.h"

namespace oncepay {

absl::StatusOr<Nodes> GroupByNode(Session& session, const std::vector<std::string>& users) {
  std::vector<int64_t> nodes(users.size());
  if (users.size() > 1 && session.IsCitus()) {
    ABSL_RETURN_IF_ERROR(
        session.Run(postgres_sql::kNodesOfUsers,
                    Params().SetTable("users", users, Column("id", std::identity())),
                    [&](const Row& row) { nodes[row.Index(nodes.size())] = row.Int("node"); }));
  }
  std::map<int64_t, Indexes> by_node;
  for (size_t i = 0; i < users.size(); ++i) by_node[nodes[i]].push_back(i);
  Nodes groups;
  groups.reserve(by_node.size());
  for (auto& [node, indexes] : by_node) groups.push_back(std::move(indexes));
  return groups;
}

}  // namespace oncepay
