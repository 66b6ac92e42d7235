#include "postgres/database.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "postgres/pool.h"
#include "postgres/postgres_sql.h"

namespace oncepay {
namespace {

absl::StatusOr<std::string> ChooseSchema(const Row& row, const std::string& url,
                                         const std::string& named) {
  const auto refuse = [](const auto&... parts) {
    return absl::FailedPreconditionError(absl::StrCat(parts...));
  };
  constexpr std::string_view kHow = "--database-schema";
  if (row.Text("encoding") != "UTF8") {
    return refuse("the database's encoding is ", row.Text("encoding"),
                  "; create it with ENCODING 'UTF8'");
  }
  const bool path_is_given = row.Bool("path_is_given");
  if (!path_is_given &&
      (absl::StrContains(url, "search_path") ||
       absl::StrContains(absl::NullSafeStringView(std::getenv("PGOPTIONS")), "search_path"))) {
    return refuse(
        "the search path in the connection's options has not reached PostgreSQL, as behind a "
        "pooler that ignores them; name the schema with ",
        kHow,
        row.TextOrNull("elsewhere")
            ? absl::StrCat(". Oncepay's tables are in ", row.Text("elsewhere"),
                           ", and any other schema would begin empty")
            : "");
  }
  if (!named.empty() && !row.TextOrNull("first")) {
    return refuse(kHow, " names ", named,
                  ", which does not exist, or which this role may not use; create it with CREATE "
                  "SCHEMA, or mind its letter case");
  }
  if (row.Int("count_on_path") > 1) {
    return refuse("Oncepay's tables are in more than one schema of the search path: ",
                  row.Text("on_path"), "; name the right one with ", kHow);
  }
  if (row.Int("count_on_path") == 1) return row.String("on_path");
  if (row.TextOrNull("elsewhere") && !path_is_given) {
    return refuse("Oncepay's tables are in the schema ", row.Text("elsewhere"),
                  ", which is not on the search path; name it, or a schema for new tables, with ",
                  kHow);
  }
  if (!row.TextOrNull("first"))
    return refuse("no schema of the search path exists, or this role may use none of them");
  if (row.TextOrNull("clashes")) {
    return refuse("the schema ", row.Text("first"), " already has ", row.Text("clashes"),
                  ", which Oncepay did not make; create a schema for Oncepay, and name it with ",
                  kHow);
  }
  return row.String("first");
}

}  // namespace

absl::StatusOr<Database> FindDatabase(const std::string& url, const std::string& schema) {
  const std::string quoted =
      schema.empty() ? "" : absl::StrCat("\"", absl::StrReplaceAll(schema, {{"\"", "\"\""}}), "\"");
  absl::StatusOr<std::string> chosen;
  ABSL_RETURN_IF_ERROR(
      Pool({url, quoted}, 1).Run(postgres_sql::kFindSchema, {}, [&](const Row& row) {
        chosen = ChooseSchema(row, url, schema);
      }));
  ABSL_RETURN_IF_ERROR(chosen.status());
  return Database{url, *chosen};
}

}  // namespace oncepay
