// The sender's pure parts. Nothing here opens a socket.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "webhooks/addresses.h"
#include "webhooks/window.h"

namespace oncepay {
namespace {

bool May(const std::string& address, bool is_https, const std::string& allowed = "") {
  return MayDial(
      ParseIp(address).value(), is_https,
      allowed.empty() ? std::vector<IpRange>() : std::vector{IpRange::Parse(allowed).value()});
}

TEST(Addresses, OnlyPublicOnesAreDialledAndOnlyOverHttps) {
  for (const char* address : {"1.0.0.1", "9.255.255.255", "11.0.0.0", "100.63.255.255",
                              "100.128.0.0", "172.15.255.255", "172.32.0.0", "223.255.255.255",
                              "::ffff:1.0.0.1", "64:ff9b::100:1", "2001:200::1", "2a00::1"}) {
    EXPECT_TRUE(May(address, true)) << address;
    EXPECT_FALSE(May(address, false)) << address;
  }
  for (const char* address : {"0.0.0.0",
                              "10.0.0.1",
                              "100.64.0.0",
                              "100.127.255.255",
                              "127.0.0.1",
                              "169.254.0.1",
                              "172.16.0.0",
                              "172.31.255.255",
                              "192.0.0.1",
                              "192.168.1.1",
                              "198.19.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::ffff:127.0.0.1",
                              "::ffff:a00:1",
                              "::10.0.0.1",
                              "64:ff9b::a00:1",
                              "64:ff9b:1::1",
                              "2001::1",
                              "2001:db8::1",
                              "2002:a00:1::",
                              "fc00::1",
                              "fd00::1",
                              "fe80::1",
                              "ff02::1"})
    EXPECT_FALSE(May(address, true)) << address;
}

TEST(Addresses, AnAllowedRangeTakesPlainHttpTooAndNothingBesideIt) {
  EXPECT_TRUE(May("10.1.255.255", false, "10.0.0.0/15"));
  EXPECT_TRUE(May("::ffff:10.1.0.0", false, "10.0.0.0/15"));
  EXPECT_FALSE(May("10.2.0.0", true, "10.0.0.0/15"));
  EXPECT_FALSE(May("::1", true, "0.0.0.0/0"));
  EXPECT_TRUE(May("fd00::5", false, "FD00::/8"));
  for (const char* range :
       {"", "10", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "::/129", "localhost"})
    EXPECT_FALSE(IpRange::Parse(range)) << range;
}

pb::Event EventOf(int64_t sequence, const std::string& payment, bool is_refund = false) {
  pb::Event event;
  event.set_sequence(sequence);
  is_refund ? event.mutable_refund()->set_payment_id(payment)
            : event.mutable_payment()->set_id(payment);
  return event;
}

TEST(Window, WhateverFailsEachPaymentsEventsGoInOrderAndTheCursorSkipsNone) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Window window({});
    std::map<std::string, std::deque<int64_t>> owed;
    std::vector<const pb::Event*> in_flight;
    const auto owed_with = [&](const pb::Event* event) -> auto& {
      return owed[event->payment().id() + event->refund().payment_id()];
    };
    for (absl::Time now = absl::UnixEpoch(); window.delivered() < 600;
         now += absl::Milliseconds(50)) {
      ASSERT_FALSE(window.has_given_up()) << seed;
      for (int room = window.room().events; room > 0 && window.last_added() < 600; --room) {
        const pb::Event event =
            EventOf(window.last_added() + 1, std::to_string(random() % 40), random() % 4 == 0);
        const bool is_wanted = random() % 5 != 0;
        if (is_wanted) owed_with(&event).push_back(event.sequence());
        window.Add(event, is_wanted);
      }
      while (const pb::Event* event = window.Take(now)) {
        ASSERT_EQ(event->sequence(), owed_with(event).front()) << seed;
        in_flight.push_back(event);
      }
      ASSERT_LE(in_flight.size(), Window::kMostInFlight);
      if (in_flight.empty()) continue;
      std::swap(in_flight[random() % in_flight.size()], in_flight.back());
      const bool fails = random() % 100 < seed;
      if (!fails) owed_with(in_flight.back()).pop_front();
      window.Report(
          in_flight.back()->sequence(),
          fails ? DeliveryResult{random() % 2 == 0 ? 500 : 0, "failed"} : DeliveryResult{200}, now);
      in_flight.pop_back();
      for (const auto& [payment, sequences] : owed)
        ASSERT_TRUE(sequences.empty() || sequences.front() > window.delivered()) << seed;
    }
  }
}

TEST(Window, AReceiverThatSeemsDownIsAlsoTriedWithTheNewestEvent) {
  const absl::Time now = absl::UnixEpoch();
  Window window({.failures = {20, now}});
  for (int i = 1; i <= 4; ++i) window.Add(EventOf(i, std::to_string(i)), true);
  EXPECT_EQ(window.Take(now)->sequence(), 1);
  EXPECT_EQ(window.Take(now)->sequence(), 4);
  EXPECT_EQ(window.Take(now), nullptr);
  window.Report(1, {500, "failed"}, now);
  window.Report(4, {200}, now);
  for (int i = 2; i <= 3; ++i) {
    EXPECT_EQ(window.Take(now)->sequence(), i);
    window.Report(i, {200}, now);
  }
  EXPECT_FALSE(window.RestUntil(now)) << "the three would be sent again";
}

TEST(Window, RetriesBeginWithinASecondSlowToTenMinutesAndEndAfterThreeDays) {
  Window window({});
  window.Add(EventOf(1, "a"), true);
  std::vector<absl::Duration> waits;
  absl::Time now = absl::UnixEpoch();
  for (; window.Take(now) != nullptr; now += waits.back()) {
    window.Report(1, {500, "failed"}, now);
    Window later = window;
    for (waits.emplace_back(); !later.has_given_up() && later.Take(now + waits.back()) == nullptr;)
      waits.back() += absl::Milliseconds(250);
  }
  EXPECT_TRUE(window.has_given_up());
  EXPECT_LE(waits.front(), absl::Seconds(1));
  EXPECT_LE(std::ranges::max(waits), absl::Minutes(10));
  EXPECT_GE(waits[waits.size() - 2], absl::Minutes(5));
  EXPECT_EQ(absl::ToInt64Hours(now - absl::UnixEpoch()), 72);
}

}  // namespace
}  // namespace oncepay
