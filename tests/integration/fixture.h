#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "google/protobuf/util/message_differencer.h"
#include "support/api.h"
#include "support/database.h"
#include "support/server.h"

namespace oncepay::test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

inline constexpr const char* kInvalidField = "INVALID_ARGUMENT INVALID_FIELD";
inline constexpr const char* kReused = "FAILED_PRECONDITION IDEMPOTENCY_KEY_REUSED";
inline constexpr const char* kWrongStatus = "FAILED_PRECONDITION WRONG_PAYMENT_STATUS";
// For Sql::Count: with a number or without.
inline const std::string kAllEvents =
    "(SELECT user_id FROM events UNION ALL SELECT user_id FROM pending_events) e";
inline constexpr const char* kDatabaseAway = "UNAVAILABLE DATABASE_UNAVAILABLE";

template <typename Message>
auto Equals(const Message& expected) {
  return ::testing::Truly([expected](const Message& actual) {
    return google::protobuf::util::MessageDifferencer::Equals(actual, expected);
  });
}

inline std::string Key(int number) { return absl::StrCat("key-", number); }

// A batch's items as text. Items gives them the keys from Key(first) on.
inline std::string Item(std::string_view key, std::string_view request = "amount: 999") {
  return absl::StrCat("items {idempotency_key: '", key, "' request {", request, "}} ");
}
inline std::string Items(int count, std::string_view request = "amount: 999", int first = 0) {
  std::string items;
  for (int i = 0; i < count; ++i) items += Item(Key(first + i), request);
  return items;
}

// The status, the captured amount and any failure code: "SUCCEEDED 1000", "FAILED 0 card_declined".
inline std::string Summary(const pb::Payment& payment) {
  return absl::StrCat(NameOf(payment.status()), " ", payment.captured_amount(),
                      payment.failure_code().empty() ? "" : " ", payment.failure_code());
}

// Each currency's captured, refunded, disputed, fee and net amounts: "USD 1000 0 0 30 970".
inline Strings Rows(const pb::Summary& summary) {
  Strings rows;
  for (const pb::Summary::Total& total : summary.totals()) {
    rows.push_back(absl::StrCat(total.currency(), " ", total.captured_amount(), " ",
                                total.refunded_amount(), " ", total.disputed_amount(), " ",
                                total.fee_amount(), " ", total.net_amount()));
  }
  return rows;
}

// A time field in Protobuf's text format.
inline std::string TimeField(std::string_view name, absl::Time time) {
  return absl::StrCat(name, " { seconds: ", ToTimestamp(time).seconds(),
                      " nanos: ", ToTimestamp(time).nanos(), " } ");
}

// An empty database of its own, and any number of servers on it.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() {
    if (sql_.HasCitus()) {
      EXPECT_EQ(Oncepayd({"migrate", "--citus"}).exit_code, 0);
    }
  }
  ~ServerTest() override {
    for (Server& server : servers_) {
      if (server.IsStarted()) {
        EXPECT_THAT(server.program().output(),
                    AllOf(Not(HasSubstr("\"code\":\"INTERNAL\"")),
                          Not(HasSubstr(R"("error","message":"background work failed")")),
                          Not(HasSubstr("failed on a worker"))));
      }
    }
  }

  Api Start(const Strings& flags = {}) {
    return Api(servers_.emplace_back(schema_.url(), flags).address());
  }
  Ran Oncepayd(const Strings& arguments) const {
    return RunProgram(Strings{"oncepayd"} + arguments, {"ONCEPAY_DATABASE_URL=" + schema_.url()});
  }
  void ExpireKeys() { sql_.Run("UPDATE idempotency_keys SET expires_at = now()"); }
  // Until the returned connection ends, or commits.
  Sql Holding(std::string_view statement) const {
    Sql holder(schema_.url());
    holder.Run(absl::StrCat("BEGIN; ", statement));
    return holder;
  }
  static void AwaitQueued(const Server& server, int calls) {
    Await("calls to queue", [&] { return server.Metric("oncepay_queue_depth") >= calls; });
  }

  Schema schema_;
  Sql sql_{schema_.url()};
  std::deque<Server> servers_;
};

}  // namespace oncepay::test
