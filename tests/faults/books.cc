#include "faults/books.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncepay::test {
namespace {

// Each side as lines of text, by the processor's id.
using Lines = std::map<std::string, std::string>;

Lines LinesOf(const StripeBook& book, const OurBook& ours) {
  Lines lines;
  std::map<std::string, int64_t> refunded;
  std::map<std::string, int64_t> disputed;
  for (const auto& [id, refund] : book.refunds) {
    lines[id] = absl::StrCat(refund["status"].get<std::string>(), " ", refund["amount"].dump(), " ",
                             refund["metadata"].value("oncepay_id", "external"));
    if (refund["status"] == "succeeded")
      refunded[refund["payment_intent"]] += refund["amount"].get<int64_t>();
  }
  for (const auto& [id, dispute] : book.disputes) {
    lines[id] = dispute["status"] == "needs_response" ? "open" : dispute["status"];
    if (dispute["status"] != "won")
      disputed[dispute["payment_intent"]] += dispute["amount"].get<int64_t>();
  }
  // After a 500 that stays under its key, each try to create the payment's intent has a new key.
  std::set<std::string> stuck;
  for (const auto& [id, intent] : book.intents) {
    if (book.ids_behind_errors.contains(id)) stuck.insert(intent["metadata"]["oncepay_id"]);
  }
  for (const auto& [id, intent] : book.intents) {
    const std::string payment = intent["metadata"]["oncepay_id"];
    const std::string stored =
        ours.payments.contains(payment) ? ours.payments.at(payment).processor_reference() : id;
    // One whose id never reached us was never confirmed, though the dashboard may cancel it.
    const bool is_orphan =
        (intent["status"] == "requires_confirmation" || intent["status"] == "canceled") &&
        !book.charges.contains(id) && stored != id && (stored.empty() || stuck.contains(payment));
    if (is_orphan) continue;
    lines[id] =
        absl::StrCat(payment, " ", intent["status"].get<std::string>(), " ",
                     intent["amount_received"].dump(), " ", refunded[id], " ", disputed[id]);
    if (!ours.payments.contains(payment)) {
      lines[id] += ", of a payment that we lack";
    } else if (stored != id) {
      lines[id] += ", of " + ours.payments.at(payment).ShortDebugString();
    }
  }
  return lines;
}

Lines LinesOf(const OurBook& book) {
  Lines lines;
  for (const auto& [id, refund] : book.refunds) {
    const auto payment = book.payments.find(refund.payment_id());
    if (payment != book.payments.end() && payment->second.authorizes_first()) continue;
    if (refund.processor_reference().empty() && refund.status() == pb::REFUND_STATUS_FAILED)
      continue;
    lines[refund.processor_reference()] +=
        absl::StrCat(absl::AsciiStrToLower(NameOf(refund.status())), " ", refund.amount(), " ",
                     refund.external() ? "external" : id);
  }
  for (const auto& [id, dispute] : book.disputes)
    lines[dispute.processor_reference()] += absl::AsciiStrToLower(NameOf(dispute.status()));
  const std::map<std::string_view, std::string> statuses = {{"SUCCEEDED", "succeeded"},
                                                            {"AUTHORIZED", "requires_capture"},
                                                            {"FAILED", "canceled"},
                                                            {"CANCELED", "canceled"}};
  for (const auto& [id, payment] : book.payments) {
    if (payment.authorizes_first()) continue;
    const std::string_view status = NameOf(payment.status());
    if (payment.processor_reference().empty() &&
        (status == "PENDING" || status == "FAILED" || status == "CANCELED"))
      continue;
    lines[payment.processor_reference()] += absl::StrCat(
        id, " ", statuses.contains(status) ? statuses.at(status) : "unsettled", " ",
        payment.captured_amount(), " ", payment.refunded_amount(), " ", payment.disputed_amount());
  }
  return lines;
}

struct Moved {
  std::string ToString() const {
    return absl::StrCat(holds, " held, ", captured, " captured, ", refunded, " refunded");
  }

  int holds = 0;
  int captures = 0;
  int64_t captured = 0;
  int64_t refunded = 0;
};

// By our payment's id.
std::map<std::string, Moved> MovedAt(FailoverAccounts& accounts) {
  std::map<std::string, Moved> all;
  const auto add = [&](const std::string& id, bool is_held, int64_t captured, int64_t refunded) {
    Moved& moved = all[id.substr(0, id.find('.'))];
    moved = {moved.holds + (is_held ? 1 : 0), moved.captures + (captured > 0 ? 1 : 0),
             moved.captured + captured, moved.refunded + refunded};
  };
  for (const auto& [psp, payment] : accounts.adyen.book().payments)
    add(payment.reference, payment.state == AdyenBook::State::kAuthorised, payment.captured,
        payment.refunded);
  const StripeBook book = accounts.stripe.book(StripeFake::kOtherAccountsKey);
  for (const auto& [id, intent] : book.intents)
    add(intent["metadata"]["oncepay_id"], intent["status"] == "requires_capture",
        intent["amount_received"], 0);
  for (const auto& [id, refund] : book.refunds)
    add(book.intents.at(refund["payment_intent"])["metadata"]["oncepay_id"], false, 0,
        refund["amount"]);
  return all;
}

Strings Differences(Lines mine, Lines other) {
  for (const auto& [id, line] : mine) other.try_emplace(id);
  Strings differences;
  for (const auto& [id, line] : other) {
    if (mine[id] != line)
      differences.push_back(
          absl::StrCat(id, " is \"", line, "\" there, and \"", mine[id], "\" here"));
  }
  return differences;
}

}  // namespace

Strings Differences(const OurBook& ours, const StripeBook& theirs) {
  return Differences(LinesOf(ours), LinesOf(theirs, ours));
}

Strings Differences(const OurBook& ours, FailoverAccounts& theirs) {
  Lines mine;
  Lines other;
  for (const auto& [id, payment] : ours.payments) {
    if (!payment.authorizes_first()) continue;
    const Moved moved{payment.status() == pb::PAYMENT_STATUS_AUTHORIZED ? 1 : 0, 0,
                      payment.captured_amount(), payment.refunded_amount()};
    const bool is_settled =
        payment.status() != pb::PAYMENT_STATUS_PROCESSING && payment.pending_refund_amount() == 0;
    mine[id] = is_settled ? moved.ToString() : "unsettled";
    other[id] = Moved().ToString();
  }
  for (const auto& [id, moved] : MovedAt(theirs)) other[id] = moved.ToString();
  return Differences(mine, other);
}

Strings UnsavedMethods(const OurBook& ours) {
  Strings unsaved;
  for (const auto& [id, payment] : ours.payments) {
    if (payment.save_payment_method() && payment.captured_amount() > 0 &&
        payment.saved_method().empty())
      unsaved.push_back(id + " has succeeded, and saved no method");
  }
  return unsaved;
}

Strings CapturedTwice(FailoverAccounts& accounts) {
  Strings ids;
  for (const auto& [id, moved] : MovedAt(accounts)) {
    if (moved.captures > 1) ids.push_back(id);
  }
  return ids;
}

}  // namespace oncepay::test
