#include "processor/hints.h"

#include "processor/looks.h"
#include "processor/processor_sql.h"

namespace oncepay {
namespace {

bool IsNews(Hint::Claim claim, std::string_view status) {
  const bool is_open = status == "PROCESSING" || status == "REQUIRES_ACTION";
  switch (claim) {
    case Hint::Claim::kOther:
      return true;
    case Hint::Claim::kHeld:
      return is_open;
    case Hint::Claim::kCaptured:
      return status != "SUCCEEDED";
    case Hint::Claim::kEnded:
      return is_open || status == "AUTHORIZED";
  }
  std::abort();
}

}  // namespace

absl::StatusOr<absl::flat_hash_map<std::string, Referenced>> FindByReference(
    Session& session, std::string_view processor, const std::vector<std::string>& references) {
  absl::flat_hash_map<std::string, Referenced> found;
  if (references.empty()) return found;
  ABSL_RETURN_IF_ERROR(
      session.Run(processor_sql::kFindByReference,
                  Params()
                      .Set("processor", processor)
                      .SetTable("wanted", references, Column("reference", std::identity())),
                  [&](const Row& row) {
                    found[row.Text("processor_reference")] = {
                        OwnedId(row.Text("user_id"), row.Text("id")), row.String("status")};
                  }));
  return found;
}

absl::Status StoreHints(Session& session, const std::string& processor,
                        const std::vector<Hint>& hints) {
  std::vector<std::string> references;
  references.reserve(hints.size());
  for (const Hint& hint : hints) references.push_back(hint.processor_reference);
  ABSL_ASSIGN_OR_RETURN(const auto payments, FindByReference(session, processor, references));
  using News = absl::flat_hash_map<std::string, OwnedId>;
  News news;
  for (const Hint& hint : hints) {
    const auto found = payments.find(hint.processor_reference);
    if (found != payments.end() && IsNews(hint.claim, found->second.status))
      news[hint.event_id] = found->second.payment;
  }
  if (news.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<WantedLook> looks,
      session.Query(processor_sql::kStoreEvents,
                    Params()
                        .Set("processor", processor)
                        .SetTable("news", news, Column("id", &News::value_type::first)),
                    [&](const Row& row) {
                      return WantedLook{news[row.Text("id")], processor, Urgency::kHinted};
                    }));
  return WantLooks(session, looks);
}

}  // namespace oncepay
