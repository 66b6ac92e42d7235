#include "postgres/placement.h"

#include <map>
#include <nlohmann/json.hpp>

#include "postgres/postgres_sql.h"
#include "telemetry/log.h"

namespace oncepay {

namespace {

void ReadJsonRows(std::string_view text, absl::FunctionRef<void(const Row&)> each) {
  auto rows = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!rows.is_array()) throw UnreadableRow("rows", "is not a JSON array");
  for (nlohmann::json& row : rows) {
    std::vector<std::string_view> names;
    std::vector<std::optional<std::string_view>> values;
    for (auto& [name, value] : row.get_ref<nlohmann::json::object_t&>()) {
      if (value.is_boolean()) value = value.get<bool>() ? "t" : "f";
      if (!value.is_string() && !value.is_null()) value = value.dump();
      names.push_back(name);
      values.emplace_back();
      if (value.is_string()) values.back() = value.get_ref<const std::string&>();
    }
    each(Row(names, values));
  }
}

}  // namespace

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

absl::Status CallOnEachNode(Session& session, std::string_view statement, const Nodes& nodes,
                            const std::vector<std::string>& users,
                            absl::FunctionRef<Params(const Indexes&)> params_for,
                            absl::FunctionRef<void(size_t, const Row&)> each) {
  for (const Indexes& indexes : nodes) {
    if (indexes.empty()) continue;
    Params params = params_for(indexes);
    params.Set("any_user", users[indexes.front()]).Set("schema", session.schema());
    const absl::Status status = session.Run(statement, params, [&](const Row& result) {
      ReadJsonRows(result.Text("rows"),
                   [&](const Row& row) { each(indexes[row.Index(indexes.size())], row); });
    });
    if (absl::IsUnavailable(status)) return status;
    if (!status.ok() && !absl::IsAborted(status))
      Log(Level::kWarning, "a function failed on a worker of Citus", {{"error", status.message()}});
  }
  return absl::OkStatus();
}

}  // namespace oncepay
