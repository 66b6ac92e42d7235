#pragma once

#include <random>
#include <thread>

#include "support/stripe_fake.h"

namespace oncepay::test {

// Payers, banks and people at Stripe's dashboard, who change things behind our back; and Stripe's
// webhooks about that, which get lost, repeat and cross. It goes on until it is destroyed.
class Outside {
 public:
  Outside(StripeFake& stripe, std::vector<int> http_ports, uint64_t seed);

 private:
  void Meddle(StripeBook& book);
  void MeddleWithPaid(StripeBook& book, const std::string& intent);
  bool OneIn(uint64_t count) { return random_() % count == 0; }

  StripeFake& stripe_;
  const std::vector<int> http_ports_;
  // These are guarded by the fake's lock.
  std::mt19937_64 random_;
  size_t events_seen_ = 0;
  std::vector<std::string> undelivered_;
  std::vector<std::jthread> threads_;
};

// Gives every answer that they still owe.
void AnswerForTheBanks(StripeBook& book);

}  // namespace oncepay::test
