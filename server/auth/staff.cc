#include "auth/staff.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "audit/audit.h"
#include "auth/auth_sql.h"
#include "base/errors.h"

namespace oncepay {
namespace {

Person ReadPerson(const Row& row) {
  Person person{
      row.String("address"), {}, absl::StrSplit(row.Text("scopes"), ' '), row.Time("created_at")};
  for (const nlohmann::json& user : nlohmann::json::parse(row.Text("users"))) {
    if (!user.is_string()) throw UnreadableRow("users", "is not a list of text");
    person.users.push_back(user.get<std::string>());
  }
  return person;
}

bool IsAddress(const std::string& text) {
  const size_t at = text.rfind('@');
  return UserNamed(text).ok() && at != std::string::npos && at > 0 && at + 1 < text.size() &&
         text.find_first_of(" <>,") == std::string::npos;
}

}  // namespace

absl::Status AddStaff(Pool& pool, const Person& person) {
  ABSL_RETURN_IF_ERROR(RefuseFirst(
      {{!IsAddress(person.address), "give one e-mail address, such as ada@shop.example"},
       {person.users.size() > 1000, "a person can have 1,000 users at most"},
       {!std::ranges::all_of(person.users,
                             [](const std::string& user) { return UserNamed(user).ok(); }),
        "a --user must be a user's id, and not blank"},
       {person.users.empty() && std::ranges::count(person.scopes, NameOf(Scope::kOperate)) == 0,
        "a person with no --user may act for no user, and so needs --scope operate"}}));
  return RunAudited(pool, auth_sql::kAddStaff,
                    Params()
                        .Set("address", person.address)
                        .Set("users", nlohmann::json(person.users).dump())
                        .Set("scopes", absl::StrJoin(person.scopes, " ")),
                    [&](const Row& row) {
                      return AuditEntry{CommandActor(),
                                        row.Bool("is_new") ? "staff.add" : "staff.update",
                                        person.address};
                    });
}

absl::Status RemoveStaff(Pool& pool, const std::string& address) {
  absl::Status status = absl::NotFoundError("nobody has that address; see `oncepayd staff list`");
  ABSL_RETURN_IF_ERROR(
      RunAudited(pool, auth_sql::kRemoveStaff, Params().Set("address", address), [&](const Row&) {
        status = absl::OkStatus();
        return AuditEntry{CommandActor(), "staff.remove", address};
      }));
  return status;
}

absl::StatusOr<std::vector<Person>> ListStaff(Pool& pool) {
  return pool.Insist(
      [](Session& session) { return session.Query(auth_sql::kListStaff, {}, ReadPerson); });
}

absl::Status FindStaff(Session& session, const std::vector<std::string>& addresses,
                       IdentityCache::Identities& found) {
  return session.Run(auth_sql::kFindStaff,
                     Params().SetTable("wanted", addresses, Column("address", std::identity())),
                     [&](const Row& row) {
                       const Person person = ReadPerson(row);
                       found[person.address] = {
                           "",
                           Scopes::Named(row.Text("scopes"), /*are_operators=*/true),
                           {person.address, person.address},
                           person.users};
                     });
}

}  // namespace oncepay
