#include "interop/peers.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using StripeSdk = ServerTest;

// All that Stripe would see, but for the ids that differ from run to run.
std::vector<nlohmann::json> Transcript(StripeFake& stripe) {
  std::vector<nlohmann::json> transcript;
  for (StripeFake::Request request : stripe.requests()) {
    if (request.form.contains("metadata[oncepay_id]"))
      request.form["metadata[oncepay_id]"] = "local";
    transcript.push_back({request.method, request.path, request.form, request.version,
                          request.content_type, request.key.empty()});
  }
  return transcript;
}

TEST_F(StripeSdk, TheAdapterSendsWhatStripesOwnSdkSends) {
  const std::string description = "Tea & 100% café = +1";
  StripeFake ours;
  const Api api = Start(ours.Flags());
  const auto authorize = [&] {
    return api
        .Pay("pm_card_visa",
             "amount: 1000 currency: 'USD' customer: 'cus_1' capture_method: CAPTURE_METHOD_MANUAL "
             "description: '" +
                 description + "'")
        .id();
  };
  ASSERT_TRUE(api.Wait(api.Cancel("K", authorize())->payment().id()).ok());
  // A lost answer makes the adapter read.
  ours.Inject("capture", StripeFake::Fault::kLoseAnswer);
  ours.Inject("refund", StripeFake::Fault::kLoseAnswer);
  const std::string id = api.Wait(api.Capture("K", authorize(), 800)->payment().id())->id();
  api.AwaitRefund(api.Refund("K", id, 300)->refund().id());

  StripeFake theirs;
  const std::string script = ONCEPAY_SOURCE_DIR "/tests/interop/stripe_sdk/reference.js";
  const Ran sdk = RunProgram(
      {Interop("node"), script, theirs.url(), std::string(StripeFake::kApiKey), description});
  ASSERT_EQ(sdk.exit_code, 0) << sdk.err;
  EXPECT_THAT(Transcript(theirs), SizeIs(9));
  EXPECT_EQ(Transcript(ours), Transcript(theirs));
}

}  // namespace
}  // namespace oncepay::test
