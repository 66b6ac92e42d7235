// Validation, reads and paging.

#include <set>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Requests = ServerTest;

std::string Repeat(std::string_view text, int times) {
  std::string repeated;
  for (int i = 0; i < times; ++i) repeated += text;
  return repeated;
}

pb::CreatePaymentRequest Largest() {
  pb::CreatePaymentRequest request;
  request.set_amount(999'999'999'999);
  request.set_description(Repeat("😀", 1000));
  for (int i = 10; i < 60; ++i)
    (*request.mutable_metadata())[absl::StrCat(i, Repeat("😀", 38))] = Repeat("😀", 500);
  return request;
}

TEST_F(Requests, EveryBadFieldIsNamed) {
  const Api api = Start();
  const std::vector<std::pair<std::string, Strings>> cases = {
      {"", {"amount"}},
      {"amount: -100", {"amount"}},
      {"amount: 1000000000000", {"amount"}},
      {"amount: 9223372036854775807", {"amount"}},
      {"amount: 1 currency: 'XYZ'", {"currency"}},
      {R"(amount: 1 currency: 'U\0D')", {"currency"}},
      {"amount: 0 currency: 'dollars'", {"amount", "currency"}},
      {"amount: 1 description: '" + Repeat("é", 1001) + "'", {"description"}},
      {"amount: 1 metadata {key: '" + Repeat("k", 41) + "'}", {"metadata"}},
      {"amount: 1 metadata {key: 'k' value: '" + Repeat("v", 501) + "'}", {"metadata"}},
      {R"(amount: 1 metadata {key: 'k' value: '\0'})", {"metadata"}},
      {"amount: 1 reference: '" + Repeat("r", 256) + "'", {"reference"}},
      {"amount: 1 reference: 'A-1 '", {"reference"}},
      {"amount: 1 payment_method: '4242 4242 4242 4242' customer: '4242424242424242'",
       {"payment_method", "customer"}},
      {"amount: 1 capture_method: 9", {"capture_method"}}};
  for (const auto& [request, fields] : cases) {
    const auto refused = api.Create("K", request);
    EXPECT_EQ(refused.outcome(), kInvalidField) << request;
    EXPECT_EQ(refused.BadFields(), fields) << request;
    EXPECT_THAT(refused.headers, IsEmpty());
  }
  pb::CreatePaymentRequest crowded = Largest();
  (*crowded.mutable_metadata())["one more"] = "";
  EXPECT_THAT(api.Create("K", crowded).status.error_message(), HasSubstr("at most 50 entries"));
  EXPECT_EQ(api.Create("K", "description: '" + Repeat("x", 5 << 20) + "'").outcome(),
            "RESOURCE_EXHAUSTED");
  EXPECT_THAT(api.Get(std::string("a\0b", 3)).BadFields(), ElementsAre("id"));
  EXPECT_EQ(sql_.Count("payments"), 0);
}

TEST_F(Requests, TextComesBackByteForByte) {
  const Api api = Start();
  const std::string text = R"('); DROP TABLE payments; --<script>{"a"\}$1 NULL)";
  pb::CreatePaymentRequest request;
  request.set_amount(1);
  request.set_description(" \r\n\t\x1b é 😀 " + text);
  request.set_reference(text);
  (*request.mutable_metadata())["\"\\"] = request.description();
  (*request.mutable_metadata())[""] = "";
  const Api user = api.As(text);
  const pb::Payment created = user.Create(text, request)->payment();
  EXPECT_EQ(created.description(), request.description());
  EXPECT_EQ(created.metadata().at("\"\\"), request.description());
  EXPECT_THAT(*user.Get(created.id()), Equals(created));
  EXPECT_THAT(user.Events()->events(0).payment(), Equals(created));

  pb::CreateOrderRequest order;
  order.set_item(request.description());
  order.set_quantity(1);
  EXPECT_EQ(user.GetOrder(user.Order(text, order)->order().id())->item(), order.item());
  EXPECT_EQ(sql_.Count("payments"), 1);
}

// On Citus, this create does not take the short way.
TEST_F(Requests, APaymentUnderAnExpiredKeyHasOneTimeWhereverItIsShown) {
  const Api api = Start();
  ASSERT_TRUE(api.Create("K").ok());
  ExpireKeys();
  const pb::Payment payment = api.Create("K")->payment();
  EXPECT_THAT(api.Create("K")->payment(), Equals(payment));
  EXPECT_THAT(*api.Get(payment.id()), Equals(payment));
  EXPECT_THAT(api.Events()->events(1).payment(), Equals(payment));
}

TEST_F(Requests, OrdersFollowTheSameRules) {
  const Api api = Start();
  const pb::Order order = api.Order("K")->order();
  EXPECT_THAT(order.id(), StartsWith("ord_"));
  EXPECT_EQ(api.Order("K").outcome(), "REPLAY");
  EXPECT_THAT(api.Order("K")->order(), Equals(order));
  EXPECT_THAT(*api.GetOrder(order.id()), Equals(order));
  EXPECT_EQ(api.Order("K", "item: 'tea' quantity: 3").ErrorMetadata("fields"), "quantity");
  EXPECT_THAT(api.Order("a", "quantity: 1").BadFields(), ElementsAre("item"));
  EXPECT_THAT(api.Order("b", "item: ' ' quantity: 0").BadFields(), ElementsAre("item", "quantity"));
  EXPECT_THAT(api.Order("c", "item: 'tea' quantity: -5").BadFields(), ElementsAre("quantity"));
  EXPECT_EQ(sql_.Count("orders"), 1);
}

TEST_F(Requests, NobodySeesOrChangesAnotherUsersData) {
  const Api alice = Start();
  const Api bob = alice.As("bob");
  const std::string id = alice.Pay("pm_sandbox_ok").id();
  for (const Ending& ending :
       std::vector<Ending>{bob.Get(id), bob.Wait(id), bob.Refund("K", id), bob.Capture("K", id),
                           bob.Cancel("K", id), bob.Confirm("K", id, "pm"),
                           bob.ListRefunds("payment_id: '" + id + "'")}) {
    EXPECT_EQ(ending.outcome(), "NOT_FOUND PAYMENT_NOT_FOUND");
  }
  EXPECT_EQ(bob.GetRefund(alice.Refund("K", id)->refund().id()).outcome(),
            "NOT_FOUND REFUND_NOT_FOUND");
  EXPECT_EQ(bob.GetOrder(alice.Order("K")->order().id()).outcome(), "NOT_FOUND ORDER_NOT_FOUND");
  EXPECT_THAT(bob.List()->payments(), IsEmpty());
  EXPECT_THAT(bob.Events()->events(), IsEmpty());
  EXPECT_EQ(sql_.Count("refunds"), 1);
}

TEST_F(Requests, ListsFilterAndRunNewestFirst) {
  const Api api = Start();
  const pb::Payment first = api.Create("1", "amount: 1 reference: 'r'")->payment();
  ASSERT_TRUE(api.Cancel("1", first.id()).ok());
  const pb::Payment second = api.Create("2", "amount: 2 reference: 'r'")->payment();
  ASSERT_TRUE(api.Create("3", "amount: 3").ok());
  const auto amounts = [&](const std::string& filter) {
    const pb::ListPaymentsResponse page = *api.List(filter + " include_total_size: true");
    EXPECT_EQ(page.total_size(), page.payments_size());
    std::string all;
    for (const pb::Payment& payment : page.payments()) absl::StrAppend(&all, payment.amount());
    return all;
  };
  const std::string time = absl::StrCat("{seconds: ", second.create_time().seconds(),
                                        " nanos: ", second.create_time().nanos(), "}");
  EXPECT_EQ(amounts(""), "321");
  EXPECT_EQ(amounts("status: PAYMENT_STATUS_PENDING"), "32");
  EXPECT_EQ(amounts("reference: 'r'"), "21");
  EXPECT_EQ(amounts("reference: 'r' status: PAYMENT_STATUS_CANCELED"), "1");
  EXPECT_EQ(amounts("start_time " + time), "32");
  EXPECT_EQ(amounts("end_time " + time), "1");

  const std::string token = "page_token: '" + api.List("page_size: 1")->next_page_token() + "'";
  EXPECT_THAT(api.List(token)->payments(), SizeIs(2));
  EXPECT_THAT(api.List(token + " reference: 'r'").BadFields(), ElementsAre("page_token"));
  EXPECT_THAT(api.List("page_token: 'nonsense'").BadFields(), ElementsAre("page_token"));
  EXPECT_THAT(api.List("page_size: -1 status: 99").BadFields(), ElementsAre("page_size", "status"));
}

TEST_F(Requests, PagingSeesEveryEarlierPaymentOnceWhileOthersInsert) {
  const Api api = Start();
  std::multiset<std::string> earlier;
  for (int round = 0; round < 18; ++round) {
    for (const auto& created : AtOnce(60, [&](int i) { return api.Create(Key((round * 60) + i)); }))
      earlier.insert(created->payment().id());
  }
  ASSERT_LT(sql_.Count("(SELECT DISTINCT created_at FROM payments) AS instants"), 1080);
  EXPECT_THAT(api.List()->payments(), SizeIs(50));
  EXPECT_THAT(api.List("page_size: 5000")->payments(), SizeIs(1000));

  std::multiset<std::string> seen;
  std::string token;
  do {
    const pb::ListPaymentsResponse page = *api.List("page_size: 7 page_token: '" + token + "'");
    for (const pb::Payment& payment : page.payments()) seen.insert(payment.id());
    token = page.next_page_token();
    ASSERT_TRUE(api.Create(absl::StrCat("later-", seen.size())).ok());
  } while (!token.empty());
  EXPECT_EQ(seen, earlier);
}

TEST_F(Requests, PagesOfLargeResourcesEndEarlyAndFitAStockClient) {
  const Api api = Start();
  for (int i = 0; i < 45; ++i) ASSERT_TRUE(api.Create(Key(i), Largest()).ok());
  int listed = 0;
  std::string token;
  do {
    const pb::ListPaymentsResponse page = *api.List("page_token: '" + token + "'");
    EXPECT_LT(page.payments_size(), 45);
    listed += page.payments_size();
    token = page.next_page_token();
  } while (!token.empty());
  EXPECT_EQ(listed, 45);
  EXPECT_LT(api.Events()->events_size(), 45);
}

}  // namespace
}  // namespace oncepay::test
