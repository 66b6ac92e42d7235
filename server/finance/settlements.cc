#include "finance/settlements.h"

#include <map>

#include "finance/finance_sql.h"
#include "processing/discrepancies.h"
#include "processing/inbox.h"
#include "processing/records.h"

namespace oncepay {
namespace {

struct OwnedLine {
  const StatementLine* line;
  OwnedId payment;
};

template <typename Field>
auto Shown(std::string_view name, Field field) {
  return Column(name, [field](const OwnedLine& owned) -> decltype(auto) {
    return std::invoke(field, owned.line->shown);
  });
}

absl::Status Write(Session& session, const std::string& account,
                   const std::vector<OwnedLine>& lines) {
  using pb::Settlement;
  return session.Run(
      finance_sql::kStoreLines,
      Params()
          .Set("account", account)
          .SetTable("lines", lines,
                    Column("user_id", [](const OwnedLine& l) { return l.payment.first; }),
                    Column("payment_id", [](const OwnedLine& l) { return l.payment.second; }),
                    Column("moved", [](const OwnedLine& l) { return l.line->moved; }),
                    Shown("created_at",
                          [](const Settlement& shown) { return ToTime(shown.create_time()); }),
                    Shown("id", &Settlement::id), Shown("kind", &Settlement::kind),
                    Shown("gross", &Settlement::gross_amount),
                    Shown("fee", &Settlement::fee_amount), Shown("net", &Settlement::net_amount),
                    Shown("currency", &Settlement::currency), Shown("payout", &Settlement::payout),
                    Shown("payout_failed", &Settlement::payout_failed),
                    Shown("processor_reference", &Settlement::processor_reference)));
}

NewDiscrepancy UnknownMoney(const std::string& account, const pb::Settlement& line) {
  return {{std::string(kUnknownMoney),
           line.processor_reference().empty() ? line.id() : line.processor_reference(),
           line.gross_amount(), 0, ToTime(line.create_time())},
          account,
          {},
          line.currency(),
          line.id()};
}

absl::Status NoteUnowned(Session& session, const std::string& account, const pb::Settlement& line) {
  if (line.gross_amount() == 0) return absl::OkStatus();
  if (line.kind() != kPayout && line.kind() != kPayoutFailure)
    return RecordDiscrepancy(session, UnknownMoney(account, line));
  if (line.processor_reference().empty()) return absl::OkStatus();
  return NotePayout(session, account, line.processor_reference(), line.kind() == kPayoutFailure);
}

// A line can find its payment late, as when an operator resolves a charge. Returns those that have.
absl::StatusOr<std::vector<std::string>> ForgetAsUnowned(Session& session,
                                                         const std::vector<std::string>& ids) {
  return session.Query(finance_sql::kForgetUnowned,
                       Params().SetTable("lines", ids, Column("id", std::identity())),
                       [](const Row& row) { return row.String("id"); });
}

absl::Status WithdrawUnknownMoney(Session& session, const std::string& account,
                                  const std::vector<std::string>& line_ids) {
  if (line_ids.empty()) return absl::OkStatus();
  return session.Run(finance_sql::kWithdrawDiscrepancies,
                     Params().SetTable("mended", line_ids, Column("id", [&](const std::string& id) {
                                         pb::Settlement line;
                                         line.set_id(id);
                                         return UnknownMoney(account, line).id();
                                       })));
}

}  // namespace

absl::StatusOr<std::vector<OwnedId>> StoreLines(Session& session, const std::string& account,
                                                std::span<const StatementLine> lines) {
  // Each once, and locked in one order.
  std::map<std::string_view, const StatementLine*> by_id;
  std::vector<std::string> references;
  for (const StatementLine& line : lines) {
    by_id[line.shown.id()] = &line;
    if (!line.payment_reference.empty()) references.push_back(line.payment_reference);
  }
  ABSL_ASSIGN_OR_RETURN(const auto found, FindByReference(session, account, references));
  std::vector<OwnedLine> all;
  std::vector<std::string> owned_ids;
  std::vector<std::string> explained;
  std::vector<OwnedId> payments;
  for (const auto& [id, line] : by_id) {
    if (const auto owner = found.find(line->payment_reference);
        owner != found.end() && owner->second.counts) {
      all.push_back({line, payments.emplace_back(owner->second.payment)});
      owned_ids.emplace_back(id);
    } else if (line->is_routine) {
      all.push_back({line, {}});
      explained.emplace_back(id);
    } else {
      all.push_back({line, {}});
      ABSL_RETURN_IF_ERROR(NoteUnowned(session, account, line->shown));
    }
  }
  if (all.empty()) return payments;
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> now_owned,
                        ForgetAsUnowned(session, owned_ids));
  std::ranges::copy(now_owned, std::back_inserter(explained));
  ABSL_RETURN_IF_ERROR(WithdrawUnknownMoney(session, account, explained));
  ABSL_RETURN_IF_ERROR(Write(session, account, all));
  return payments;
}

absl::StatusOr<absl::flat_hash_map<OwnedId, std::vector<StatementLine>>> ReadLinesOf(
    Session& session, const std::vector<OwnedId>& payments) {
  absl::flat_hash_map<OwnedId, std::vector<StatementLine>> lines;
  ABSL_RETURN_IF_ERROR(session.Run(finance_sql::kLinesOf, Wanted(payments), [&](const Row& row) {
    StatementLine& line = lines[payments[row.Index(payments.size())]].emplace_back();
    line.moved = row.Int("moved");
    line.shown.set_gross_amount(row.Int("gross"));
    line.shown.set_currency(row.Text("currency"));
    line.shown.set_kind(row.Text("kind"));
    line.shown.set_processor_reference(row.Text("processor_reference"));
    *line.shown.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  }));
  return lines;
}

}  // namespace oncepay
