#include <random>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class Search : public ServerTest {
 protected:
  static Strings AllIds(const Api& api, pb::ListPaymentsRequest request) {
    Strings ids;
    do {
      const pb::ListPaymentsResponse page = *api.List(request);
      for (const pb::Payment& payment : page.payments()) ids.push_back(payment.id());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return ids;
  }
  static std::string Types(const pb::ListEventsResponse& page) {
    std::string types;
    for (const pb::Event& event : page.events())
      absl::StrAppend(&types, types.empty() ? "" : " ", event.type());
    return types;
  }

  const Api api_ = Start();
};

bool Matches(const pb::Payment& payment, const pb::ListPaymentsRequest& filter) {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  return fits(filter.customer(), payment.customer()) &&
         fits(filter.currency(), payment.currency()) &&
         fits(filter.processor_reference(), payment.processor_reference()) &&
         (filter.status() == 0 || filter.status() == payment.status()) &&
         payment.amount() >= filter.min_amount() &&
         (filter.max_amount() == 0 || payment.amount() <= filter.max_amount()) &&
         std::ranges::all_of(filter.metadata(), [&](const auto& entry) {
           return payment.metadata().contains(entry.first) &&
                  payment.metadata().at(entry.first) == entry.second;
         });
}

TEST_F(Search, ANumberFindsItsReferenceWhateverLeadingZerosEitherHas) {
  for (const char* reference : {"00123", "123", "0", "1230", "0123a", "45"})
    ASSERT_TRUE(
        api_.Create(reference, absl::StrCat("amount: 1 reference: '", reference, "'")).ok());
  const auto found = [&](const std::string& numbers) {
    const auto page = *api_.List("include_total_size: true reference_numbers: " + numbers);
    Strings references;
    for (const pb::Payment& payment : page.payments()) references.push_back(payment.reference());
    EXPECT_EQ(page.total_size(), page.payments_size());
    return references;
  };
  EXPECT_THAT(found("'0123'"), ElementsAre("123", "00123"));
  EXPECT_THAT(found("['000', ' 045 ', '7']"), ElementsAre("45", "0"));
  EXPECT_THAT(api_.As("bob").List("reference_numbers: '123'")->payments(), IsEmpty());
  for (const char* bad : {"''", "'12a'", "'-1'"})
    EXPECT_EQ(api_.List(absl::StrCat("reference_numbers: ", bad)).outcome(), kInvalidField);
}

TEST_F(Search, AnyFiltersSelectWhatAScanWouldOnBothTransports) {
  std::mt19937 random(13);  // NOLINT(bugprone-random-generator-seed)
  const auto one_of = [&](const Strings& choices) { return choices[random() % choices.size()]; };
  const auto fields = [&] {
    return one_of({"", "customer: 'cus_1' ", "customer: 'cus_%' "}) +
           one_of({"", "metadata { key: 'a.b]' value: '1' } ",
                   "metadata { key: 'a.b]' value: '' } "}) +
           one_of({"", "", R"(metadata { key: '注文' value: '"&= x' } )"});
  };
  std::vector<pb::Payment> newest_first;
  for (int i = 0; i < 60; ++i) {
    const std::string request = absl::StrCat(fields(), "amount: ", 1 + (random() % 5),
                                             " currency: '", one_of({"USD", "JPY"}), "'");
    ASSERT_TRUE(api_.As("bob").Create(Key(i), request).ok());
    newest_first.insert(newest_first.begin(), i % 3 == 0 ? api_.Pay("pm_sandbox_ok", request)
                                                         : api_.Create(Key(i), request)->payment());
  }
  size_t found = 0;
  for (int i = 0; i < 150; ++i) {
    auto filter = Given<pb::ListPaymentsRequest>(
                      fields() + one_of({"", "", "currency: 'USD' "}) +
                      one_of({"", "", "min_amount: 2 "}) + one_of({"", "", "max_amount: 3 "}) +
                      one_of({"", "", "status: PAYMENT_STATUS_SUCCEEDED "}) +
                      "page_size: 4 include_total_size: true")
                      .message;
    if (i % 10 == 0) filter.set_processor_reference(newest_first[2].processor_reference());
    Strings expected;
    for (const pb::Payment& payment : newest_first) {
      if (Matches(payment, filter)) expected.push_back(payment.id());
    }
    // HTTP refuses a blank value.
    const bool has_blank =
        filter.metadata().contains("a.b]") && filter.metadata().at("a.b]").empty();
    const Api api = i % 2 == 0 || has_blank ? api_ : api_.OverHttp(servers_[0].http_port());
    EXPECT_EQ(AllIds(api, filter), expected) << filter.ShortDebugString();
    EXPECT_EQ(api.List(filter)->total_size(), expected.size()) << filter.ShortDebugString();
    found += expected.size();
  }
  EXPECT_GT(found, 300);
  EXPECT_THAT(api_.As("carol")
                  .List("processor_reference: '" + newest_first[2].processor_reference() + "'")
                  ->payments(),
              IsEmpty());
}

TEST_F(Search, AValueThatThousandsShareIsListedWholeAndInOrder) {
  const std::string request = "amount: 1 metadata { key: 'plan' value: 'gold' }";
  for (const int first : {0, 1000, 2000}) ASSERT_TRUE(api_.Batch(Items(1000, request, first)).ok());
  const Strings all = AllIds(api_, Given<pb::ListPaymentsRequest>("page_size: 1000").message);
  ASSERT_THAT(all, SizeIs(3000));
  ASSERT_TRUE(api_.Create("other").ok());
  EXPECT_EQ(AllIds(api_, Given<pb::ListPaymentsRequest>(
                             "page_size: 700 metadata { key: 'plan' value: 'gold' }")
                             .message),
            all);
}

TEST_F(Search, APaymentWithNoneOfTheFieldsAddsNothingToTheirIndexes) {
  if (sql_.HasRealCitus()) GTEST_SKIP() << "the workers have the indexes";
  const auto size_after = [&](const std::string& fields) {
    EXPECT_TRUE(api_.Batch(Items(1000, fields, static_cast<int>(sql_.Count("payments")))).ok());
    return sql_.Value(
        "SELECT sum(pg_relation_size('payments_by_' || name)) + "
        "pg_relation_size('captures_by_time') "
        "FROM unnest('{customer,metadata,processor_reference}'::text[]) name");
  };
  // Empty, a B-tree has one page and the other kind two.
  EXPECT_EQ(size_after("amount: 1 description: 'Tea'"), absl::StrCat(5 * 8192));
  EXPECT_NE(size_after("amount: 1 customer: 'cus_1'"), absl::StrCat(5 * 8192));
}

TEST_F(Search, FiltersAreTakenAsTypedOrElseRefusedByName) {
  for (int i = 0; i < 2; ++i)
    ASSERT_TRUE(
        api_.Create(Key(i),
                    "amount: 5 currency: 'USD' customer: 'cus_1' metadata { key: 'a' value: '1' }")
            .ok());
  EXPECT_THAT(api_.List("customer: ' cus_1 ' currency: ' usd'")->payments(), SizeIs(2));
  EXPECT_THAT(
      api_.List(
              R"(customer: ' ' processor_reference: '\0' currency: 'dollar' min_amount: 3 max_amount: 2)")
          .BadFields(),
      ElementsAre("customer", "processor_reference", "currency", "max_amount"));
  const std::string token = api_.List("customer: 'cus_1' page_size: 1")->next_page_token();
  EXPECT_THAT(api_.List("customer: 'cus_2' page_token: '" + token + "'").BadFields(),
              ElementsAre("page_token"));
  const auto get = [&](const std::string& query) {
    return RestConnection(servers_[0].http_port())
        .Send(RenderRequest("GET /v1/payments?" + query, {{"X-User-Id", "alice"}}))
        .Receive();
  };
  EXPECT_THAT(get("metadata.a=1&metadata[a]=1").json()["payments"], SizeIs(2));
  for (const char* bad :
       {"metadata=1", "metadata[a=1", "metadata[a]=1&metadata[a]=2", "metadata[a]=%FF"})
    EXPECT_EQ(get(bad).outcome(), "422 INVALID_FIELD metadata") << bad;
}

TEST_F(Search, RefundsAreListedAcrossPaymentsWithTheirReasons) {
  const std::string request = "payment_id: '" + api_.Pay("pm_sandbox_ok").id() +
                              "' reason: 'Broken' metadata { key: 'ticket' value: '7' }";
  const auto refund = [&](const std::string& text) {
    return api_.Call(&pb::PaymentService::Stub::CreateRefund, text, "K");
  };
  const pb::Refund first = api_.AwaitRefund(refund(request)->refund().id());
  EXPECT_EQ(first.reason(), "Broken");
  EXPECT_EQ(first.metadata().at("ticket"), "7");
  EXPECT_EQ(first.actor(), "alice");
  EXPECT_EQ(refund(request + " metadata { key: 'a' }").ErrorMetadata("fields"), "metadata");
  const pb::Refund failed =
      api_.AwaitRefund(api_.Refund("L", api_.Pay("pm_sandbox_refund_fails").id())->refund().id());

  EXPECT_THAT(api_.ListRefunds("")->refunds(), ElementsAre(Equals(failed), Equals(first)));
  EXPECT_THAT(api_.ListRefunds("status: REFUND_STATUS_FAILED")->refunds(),
              ElementsAre(Equals(failed)));
  const absl::Time between = ToTime(failed.create_time());
  EXPECT_THAT(api_.ListRefunds(TimeField("start_time", between))->refunds(),
              ElementsAre(Equals(failed)));
  EXPECT_THAT(api_.ListRefunds(TimeField("end_time", between))->refunds(),
              ElementsAre(Equals(first)));
  EXPECT_THAT(
      api_.ListRefunds("page_token: '" + api_.ListRefunds("page_size: 1")->next_page_token() + "'")
          ->refunds(),
      ElementsAre(Equals(first)));
  EXPECT_THAT(api_.As("bob").ListRefunds("")->refunds(), IsEmpty());
}

TEST_F(Search, AHistoryHasOnePaymentsEventsWithThoseOfItsRefundsAndDisputes) {
  api_.Pay("pm_sandbox_ok");
  const std::string id = api_.Pay("pm_sandbox_dispute_won").id();
  Await("the verdict",
        [&] { return !api_.Disputes("status: DISPUTE_STATUS_WON")->disputes().empty(); });
  api_.AwaitRefund(api_.Refund("K", id, 1)->refund().id());
  api_.AwaitRefund(api_.Refund("L", api_.Pay("pm_sandbox_ok").id())->refund().id());
  const std::string of_it = "payment_id: '" + id + "' ";
  EXPECT_EQ(Types(*api_.Events(of_it)),
            "payment.created payment.succeeded dispute.created dispute.won refund.created "
            "refund.succeeded");
  EXPECT_EQ(Types(*api_.Events(of_it + "after_sequence: 4 page_size: 2")),
            "dispute.created dispute.won");
  EXPECT_THAT(api_.Events(of_it + "after_sequence: 8")->events(), IsEmpty());
  EXPECT_EQ(api_.As("bob").Events(of_it).outcome(), "NOT_FOUND PAYMENT_NOT_FOUND");
  EXPECT_EQ(Types(*api_.Events("payment_id: '" + api_.Create("K")->payment().id() + "'")),
            "payment.created");
}

}  // namespace
}  // namespace oncepay::test
