// The reports that are for the eye: days, outcomes, declines and the list of payouts.

#include "absl/strings/str_replace.h"
#include "finance/counted.h"
#include "finance/reports.h"
#include "oncepay/time_range.h"
#include "payments/paging.h"

namespace oncepay {
namespace {

constexpr size_t kMostDeclines = 10;

struct Day {
  std::string date;
  absl::Time start;
  absl::Time end;
};

std::vector<Day> DaysOf(const TimeSpan& span, const Zone& zone) {
  std::vector<Day> days;
  absl::Time start = span.start;
  // No zone is a whole day behind UTC.
  for (absl::CivilDay day = absl::ToCivilDay(start, absl::UTCTimeZone()) - 1; start < span.end;
       ++day) {
    const absl::Time end = std::min(span.end, zone.At(day + 1));
    if (end > start) days.push_back({absl::FormatCivilTime(day), std::exchange(start, end), end});
  }
  return days;
}

absl::StatusOr<Zone> ZoneOf(const pb::GetActivityRequest& request) {
  return Zone::Named(request.time_zone().empty() ? "UTC" : request.time_zone());
}

void AddCommonest(const std::map<std::string, int64_t>& counts, pb::Activity& activity) {
  std::vector<std::pair<std::string, int64_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  ranked.resize(std::min(ranked.size(), kMostDeclines));
  for (const auto& [code, count] : ranked) {
    pb::Activity::Decline& decline = *activity.add_declines();
    decline.set_failure_code(code);
    decline.set_count(count);
  }
}

pb::Payout ReadPayout(const Row& row) {
  pb::Payout payout;
  payout.set_id(row.Text("id"));
  *payout.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  payout.set_currency(row.Text("currency"));
  payout.set_net_amount(row.Int("net"));
  payout.set_line_count(row.Int("count"));
  payout.set_failed(row.Bool("failed"));
  return payout;
}

}  // namespace

Violations Normalize(pb::GetActivityRequest& request) {
  Violations violations = CheckTimeSpan(request);
  if (!request.has_start_time()) violations.Add("start_time", "is required");
  if (!request.has_end_time()) violations.Add("end_time", "is required");
  // With an hour for a change of the clocks.
  if (violations.empty() &&
      ToTime(request.end_time()) - ToTime(request.start_time()) > absl::Hours((366 * 24) + 1))
    violations.Add("end_time", "must be at most 366 days after start_time");
  if (request.time_zone().size() > limits::kName || !ZoneOf(request).ok())
    violations.Add("time_zone", "must be a name such as Europe/Berlin");
  NormalizeAccount("account", *request.mutable_account(), violations);
  return violations;
}

Violations Normalize(pb::ListPayoutsRequest& request) {
  Violations violations;
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
}

absl::StatusOr<pb::Activity> GetActivity(Session& session, const std::string& user,
                                         const pb::GetActivityRequest& request) {
  const TimeSpan span(request);
  ABSL_ASSIGN_OR_RETURN(const Zone zone, ZoneOf(request));
  const std::vector<Day> days = DaysOf(span, zone);
  ABSL_ASSIGN_OR_RETURN(const bool leaves_out_sandbox, LeavesOutSandbox(session));
  const auto is_wanted = [&](const Row& row) {
    return request.account().empty() || request.account() == row.Text("account");
  };
  std::map<std::pair<std::string, std::string>, pb::Activity::Day> money;
  const auto day_of = [&](const Row& row) -> pb::Activity::Day& {
    return money[{days[row.Index(days.size())].date, row.String("currency")}];
  };
  std::map<std::string, pb::Activity::Outcomes> outcomes;
  std::map<std::string, int64_t> declines;

  Params by_day;
  by_day.Set("user_id", user)
      .SetTable("days", days, Column("start_time", &Day::start), Column("end_time", &Day::end));
  ABSL_RETURN_IF_ERROR(session.Run(
      finance_sql::kCapturesByDay, Params(by_day).Set("leaves_out_sandbox", leaves_out_sandbox),
      [&](const Row& row) {
        if (!is_wanted(row)) return;
        pb::Activity::Day& day = day_of(row);
        day.set_captured_amount(day.captured_amount() +
                                std::min(row.Int("amount"), INT64_MAX - day.captured_amount()));
        day.set_captured_count(day.captured_count() + row.Int("count"));
        pb::Activity::Outcomes& own = outcomes[row.String("account")];
        own.set_succeeded_count(own.succeeded_count() + row.Int("count"));
      }));
  const std::string counts = Counts(leaves_out_sandbox, request.account());
  if (!request.account().empty()) by_day.Set("account", request.account());
  ABSL_RETURN_IF_ERROR(
      session.Run(absl::StrReplaceAll(finance_sql::kRefundsByDay, {{"$counts", counts}}), by_day,
                  [&](const Row& row) { day_of(row).set_refunded_amount(row.Int("amount")); }));
  ABSL_RETURN_IF_ERROR(session.Run(finance_sql::kFailures,
                                   Params()
                                       .Set("user_id", user)
                                       .Set("start_time", span.start)
                                       .Set("end_time", span.end)
                                       .Set("leaves_out_sandbox", leaves_out_sandbox),
                                   [&](const Row& row) {
                                     if (!is_wanted(row)) return;
                                     pb::Activity::Outcomes& own = outcomes[row.String("account")];
                                     own.set_failed_count(own.failed_count() + row.Int("count"));
                                     declines[row.String("failure_code")] += row.Int("count");
                                   }));

  pb::Activity activity;
  for (const auto& [key, sums] : money) {
    pb::Activity::Day& day = *activity.add_days() = sums;
    day.set_date(key.first);
    day.set_currency(key.second);
  }
  for (const auto& [account, own] : outcomes) (*activity.add_accounts() = own).set_account(account);
  AddCommonest(declines, activity);
  return activity;
}

absl::StatusOr<pb::ListPayoutsResponse> ListPayouts(Session& session, const std::string& user,
                                                    const pb::ListPayoutsRequest& request) {
  pb::ListPayoutsResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPage(request, "payouts\n" + user, Params().Set("user_id", user),
                                 RowsOf(session, finance_sql::kListPayouts, ReadPayout),
                                 *response.mutable_payouts()));
  return response;
}

}  // namespace oncepay
