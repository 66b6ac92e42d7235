#include "absl/cleanup/cleanup.h"
#include "interop/peers.h"

namespace oncepay::test {
namespace {

TEST(FlawedPostgres, IsRefusedOnceItHasASynchronousStandby) {
  const std::string tools = Variable("ONCEPAY_TOOLS_DIR");
  std::optional<Postgres> postgres;
  {
    const absl::Cleanup restore = [&] { setenv("ONCEPAY_TOOLS_DIR", tools.c_str(), 1); };
    setenv("ONCEPAY_TOOLS_DIR", Variable("ONCEPAY_FLAWED_POSTGRES_DIR").c_str(), 1);
    postgres.emplace();
  }
  const Server server(postgres->url());
  const Api api(server.address());
  ASSERT_TRUE(api.Create("K").ok());

  postgres->Set("synchronous_standby_names", "standby");
  constexpr const char* kCause =
      "PostgreSQL 16.8 can confirm a commit that its synchronous standby lacks; upgrade it to 16.9";
  EXPECT_THAT(
      RunProgram({"oncepayd", "serve", "--listen=127.0.0.1:0", "--database-url", postgres->url()})
          .err,
      HasSubstr(kCause));
  server.AwaitUnready(kCause);
  EXPECT_EQ(api.Create("K").outcome(), kDatabaseAway);
}

}  // namespace
}  // namespace oncepay::test
