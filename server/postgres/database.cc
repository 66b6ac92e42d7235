#include "postgres/database.h"

#include "absl/strings/str_cat.h"
#include "postgres/pool.h"
#include "postgres/postgres_sql.h"

namespace oncepay {
namespace {

absl::StatusOr<std::string> ChooseSchema(const Row& row) {
  const auto refuse = [](const auto&... parts) {
    return absl::FailedPreconditionError(absl::StrCat(parts...));
  };
  constexpr std::string_view kHow = "options=-csearch_path=SCHEMA in the database URL";
  if (row.Text("encoding") != "UTF8") {
    return refuse("the database's encoding is ", row.Text("encoding"),
                  "; create it with ENCODING 'UTF8'");
  }
  if (row.Int("count_on_path") > 1) {
    return refuse("Oncepay's tables are in more than one schema of the search path: ",
                  row.Text("on_path"), "; name the right one with ", kHow);
  }
  if (row.Int("count_on_path") == 1) return row.String("on_path");
  if (row.TextOrNull("elsewhere") && !row.Bool("path_is_given")) {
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

absl::StatusOr<Database> FindDatabase(const std::string& url) {
  absl::StatusOr<std::string> schema;
  ABSL_RETURN_IF_ERROR(Pool({url}, 1).Run(postgres_sql::kFindSchema, {},
                                          [&](const Row& row) { schema = ChooseSchema(row); }));
  ABSL_RETURN_IF_ERROR(schema.status());
  return Database{url, *schema};
}

}  // namespace oncepay
