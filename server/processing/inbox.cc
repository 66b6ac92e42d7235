#include "processing/inbox.h"

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "base/json.h"
#include "payments/saved_methods.h"
#include "processing/poll_jobs.h"
#include "processing/processing_sql.h"
#include "processing/records.h"
#include "processing/sync_jobs.h"

namespace oncepay {
namespace {

bool IsNews(Hint hint, std::string_view status) {
  const bool is_open = status == "PROCESSING" || status == "REQUIRES_ACTION";
  switch (hint) {
    case Hint::kChanged:
    case Hint::kMethodChanged:
      return true;
    case Hint::kHeld:
      return is_open;
    case Hint::kCaptured:
      return status != "SUCCEEDED";
    case Hint::kEnded:
      return is_open || status == "AUTHORIZED";
  }
  std::abort();
}

// A notification's word, in the columns that migration 0010 describes.
struct InboxRow {
  const Notification* notification;
  std::optional<std::string_view> about;
  std::string_view state;
  int64_t amount = 0;
  std::string_view reference;
  std::string_view local_id;
  std::string_view code;
  std::string_view message;
  std::optional<absl::Time> expires_at;
  bool inquiry = false;
  int64_t withdrawn_amount = 0;
  int64_t advice = 0;
  std::string_view token;
  std::string_view customer;
  std::optional<std::string> summary;
  std::string_view url;
};

InboxRow RowOf(const Notification& notification) {
  const auto of_outcome = [&](const char* about, const Outcome& outcome, int64_t amount,
                              std::string_view local_id) {
    return InboxRow{&notification,
                    about,
                    kOutcomeNames.at(static_cast<size_t>(outcome.state)),
                    amount,
                    outcome.processor_reference,
                    local_id,
                    outcome.failure_code,
                    outcome.failure_message,
                    outcome.expire_time,
                    false,
                    0,
                    outcome.advice,
                    outcome.method.token,
                    outcome.method.customer,
                    ToJsonIfSet(outcome.method.summary),
                    outcome.redirect_url};
  };
  return std::visit(
      absl::Overload([&](const auto& /*hint*/) { return InboxRow{&notification}; },
                     [&](const SeenAttempt& seen) {
                       return of_outcome("attempt", seen.outcome, seen.outcome.captured_amount,
                                         seen.operation_id);
                     },
                     [&](const SeenRefund& seen) {
                       return of_outcome("refund", seen.outcome, seen.amount, seen.id);
                     },
                     [&](const pb::Dispute& seen) {
                       return InboxRow{&notification,
                                       "dispute",
                                       NameOf(seen.status()),
                                       seen.amount(),
                                       seen.processor_reference(),
                                       "",
                                       seen.reason(),
                                       "",
                                       seen.has_evidence_due_time()
                                           ? std::optional(ToTime(seen.evidence_due_time()))
                                           : std::nullopt,
                                       seen.inquiry(),
                                       seen.withdrawn_amount()};
                     }),
      notification.word);
}

pb::Dispute ReadSeenDispute(const Row& row) {
  pb::Dispute dispute;
  pb::DisputeStatus status{};
  if (!pb::DisputeStatus_Parse("DISPUTE_STATUS_" + row.String("state"), &status))
    throw UnreadableRow("state", "has a value that this release does not know");
  dispute.set_status(status);
  dispute.set_amount(row.Int("amount"));
  dispute.set_processor_reference(row.Text("reference"));
  dispute.set_reason(row.Text("code"));
  if (const auto time = row.TimeOrNull("expires_at"))
    *dispute.mutable_evidence_due_time() = ToTimestamp(*time);
  dispute.set_inquiry(row.Bool("inquiry"));
  dispute.set_withdrawn_amount(row.Int("withdrawn_amount"));
  return dispute;
}

decltype(Notification::word) ReadWord(const Row& row) {
  if (row.Text("about") == "dispute") return ReadSeenDispute(row);
  Outcome outcome{row.Enum<Outcome::State>("state", kOutcomeNames),
                  row.Int("amount"),
                  row.String("code"),
                  row.String("reference"),
                  row.String("message"),
                  row.String("url"),
                  row.TimeOrNull("expires_at"),
                  static_cast<pb::FailureAdvice>(row.Int("advice"))};
  outcome.method = {row.String("token"), row.String("customer")};
  if (!google::protobuf::json::JsonStringToMessage(row.TextOrNull("summary").value_or("{}"),
                                                   &outcome.method.summary)
           .ok())
    throw UnreadableRow("summary", "has a form that this release does not know");
  if (row.Text("about") == "attempt") return SeenAttempt{outcome, row.String("local_id")};
  return SeenRefund{outcome, row.String("local_id"), row.Int("amount")};
}

// Calls `on_new` for each that has not been stored before.
absl::Status Insert(Session& session, const std::string& account,
                    const std::vector<Notification>& notifications,
                    absl::FunctionRef<void(const Notification&)> on_new) {
  if (notifications.empty()) return absl::OkStatus();
  std::vector<InboxRow> rows;
  std::ranges::transform(notifications, std::back_inserter(rows), RowOf);
  return session.Run(
      processing_sql::kStoreNotifications,
      Params()
          .Set("account", account)
          .SetTable("news", notifications, Column("id", &Notification::id),
                    Column("delay", &Notification::delay),
                    Column("attempt_reference", &Notification::reference))
          .SetTable(
              "news", rows, Column("about", &InboxRow::about), Column("state", &InboxRow::state),
              Column("amount", &InboxRow::amount), Column("reference", &InboxRow::reference),
              Column("local_id", &InboxRow::local_id), Column("code", &InboxRow::code),
              Column("message", &InboxRow::message), Column("expires_at", &InboxRow::expires_at),
              Column("inquiry", &InboxRow::inquiry), Column("advice", &InboxRow::advice),
              Column("withdrawn_amount", &InboxRow::withdrawn_amount),
              Column("token", &InboxRow::token), Column("customer", &InboxRow::customer),
              Column("summary", &InboxRow::summary), Column("url", &InboxRow::url)),
      [&](const Row& row) { on_new(notifications[row.Index(notifications.size())]); });
}

// For those that name no attempt.
absl::Status AskForSyncs(Session& session, const std::string& account,
                         const std::vector<Notification>& notifications) {
  std::vector<WantedJob> syncs;
  for (const Notification& one : notifications) {
    if (!one.reference.empty()) continue;
    const auto* payout = std::get_if<SeenPayout>(&one.word);
    syncs.push_back({"", NameOfSync(account, payout != nullptr ? kLinesList : kChangesList),
                     account, Priority::kSoon, absl::Seconds(1)});
    if (payout == nullptr) continue;
    ABSL_RETURN_IF_ERROR(NotePayout(session, account, payout->id, /*failed=*/false));
  }
  return ScheduleJobs(session, kSyncJob, syncs);
}

}  // namespace

absl::Status NotePayout(Session& session, const std::string& account, const std::string& id,
                        bool failed) {
  return session.Run(processing_sql::kNotePayout,
                     Params().Set("account", account).Set("id", id).Set("failed", failed));
}

absl::Status StoreNotifications(Session& session, JobRunner& jobs, const std::string& account,
                                std::vector<Notification> notifications) {
  ABSL_RETURN_IF_ERROR(AskForSyncs(session, account, notifications));
  std::vector<std::string> tokens;
  std::erase_if(notifications, [&](const Notification& one) {
    const Hint* hint = std::get_if<Hint>(&one.word);
    const bool is_of_method = hint != nullptr && *hint == Hint::kMethodChanged;
    if (is_of_method) tokens.push_back(one.reference);
    return is_of_method || one.reference.empty();
  });
  ABSL_RETURN_IF_ERROR(RefreshMethods(session, account, tokens));
  std::vector<std::string> references;
  std::ranges::transform(notifications, std::back_inserter(references), &Notification::reference);
  ABSL_ASSIGN_OR_RETURN(auto payments, FindByReference(session, account, references));
  std::erase_if(notifications, [&](const Notification& one) {
    const Hint* hint = std::get_if<Hint>(&one.word);
    return hint != nullptr &&
           !(payments.contains(one.reference) && IsNews(*hint, payments[one.reference].status));
  });

  std::vector<WantedJob> polls;
  std::vector<WantedJob> words;
  ABSL_RETURN_IF_ERROR(Insert(session, account, notifications, [&](const Notification& one) {
    // A word can come before we know its attempt's reference, and is then nobody's yet.
    const Referenced& owner = payments[one.reference];
    if (std::holds_alternative<Hint>(one.word)) {
      polls.push_back({owner.payment.first, owner.attempt_id, account});
    } else {
      const auto* seen = std::get_if<SeenAttempt>(&one.word);
      const bool shows_page = seen != nullptr && !seen->outcome.redirect_url.empty();
      words.push_back({owner.payment.first, one.reference, account,
                       shows_page ? Priority::kAwaited : Priority::kSoon, one.delay});
    }
  }));
  if (!polls.empty()) session.AfterCommit([&jobs, account] { jobs.Wake(kPollJob, account); });
  if (!words.empty()) session.AfterCommit([&jobs, account] { jobs.Wake(kInboxJob, account); });
  ABSL_RETURN_IF_ERROR(ScheduleJobs(session, kPollJob, polls));
  return ScheduleJobs(session, kInboxJob, words);
}

absl::StatusOr<std::vector<Notification>> ReadUnapplied(
    Session& session, const std::string& account, const std::vector<std::string>& references) {
  return session.Query(processing_sql::kReadUnapplied,
                       Params()
                           .Set("account", account)
                           .SetTable("wanted", references, Column("reference", std::identity())),
                       [](const Row& row) {
                         return Notification{row.String("id"), row.String("attempt_reference"),
                                             ReadWord(row),
                                             row.Time("received_at") - row.Time("now")};
                       });
}

absl::Status MarkApplied(Session& session, const std::string& account,
                         const std::vector<std::string>& ids) {
  if (ids.empty()) return absl::OkStatus();
  return session.Run(
      processing_sql::kMarkApplied,
      Params().Set("account", account).SetTable("applied", ids, Column("id", std::identity())));
}

}  // namespace oncepay
