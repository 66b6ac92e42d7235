#include "faults/outside.h"

#include "absl/strings/str_cat.h"

namespace oncepay::test {

Outside::Outside(StripeFake& stripe, std::vector<int> http_ports, uint64_t seed)
    : stripe_(stripe), http_ports_(std::move(http_ports)), random_(seed) {
  threads_.emplace_back([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); absl::SleepFor(absl::Milliseconds(20)))
      stripe_.Edit([this](StripeBook& book) { Meddle(book); });
  });
  for (const int port : http_ports_) {
    threads_.emplace_back([this, port](const std::stop_token& stop) {
      for (; !stop.stop_requested(); absl::SleepFor(absl::Milliseconds(10))) {
        std::string event;
        stripe_.Edit([&](StripeBook&) {
          if (undelivered_.empty()) return;
          std::swap(undelivered_[random_() % undelivered_.size()], undelivered_.back());
          event = undelivered_.back();
          if (!OneIn(5)) undelivered_.pop_back();
        });
        if (!event.empty()) StripeFake::Deliver(port, event);
      }
    });
  }
}

void Outside::Meddle(StripeBook& book) {
  for (; events_seen_ < book.events.size(); ++events_seen_) {
    if (OneIn(2) && undelivered_.size() < 1000)
      undelivered_.push_back(book.events[events_seen_].json);
  }
  for (size_t i = 0; i < std::min<size_t>(20, book.intents.size()); ++i) {
    const std::string id = absl::StrCat(
        "pi_", book.intents.size() - (random_() % std::min<size_t>(400, book.intents.size())));
    // Some are in time, some just miss the time-out, and some never come.
    if (OneIn(3)) book.Authenticate(id, !OneIn(4));
    book.PayAgain(id);
    if (OneIn(3)) book.EndDebit(id, !OneIn(4));
    if (OneIn(100)) book.LapseHold(id);
    if (OneIn(100)) book.Apply("cancel", id, {});
    if (OneIn(100)) book.Apply("capture", id, {{"amount_to_capture", "850"}});
    if (book.intents[id]["status"] == "succeeded") MeddleWithPaid(book, id);
  }
}

void Outside::MeddleWithPaid(StripeBook& book, const std::string& intent) {
  bool is_disputed = false;
  for (const std::string& id : book.ids_by_intent[intent]) {
    if (id.starts_with("re_")) {
      book.EndRefund(id, OneIn(200));
      continue;
    }
    is_disputed = true;
    const std::string status = book.disputes[id]["status"];
    if (status != "won" && OneIn(20))
      book.MoveDispute(id, status == "lost" || OneIn(2) ? "won" : "lost");
  }
  if (OneIn(200))
    book.Apply("refund", "", {{"payment_intent", intent}, {"amount", OneIn(2) ? "50" : "800"}});
  if (!is_disputed && OneIn(400)) book.OpenDispute(intent, 1000, "needs_response");
}

void AnswerForTheBanks(StripeBook& book) {
  for (const auto& [id, intent] : book.intents) book.EndDebit(id, true);
  for (const auto& [id, refund] : book.refunds) book.EndRefund(id);
}

}  // namespace oncepay::test
