
#include <jwt-cpp/traits/nlohmann-json/defaults.h>

#include "absl/strings/escaping.h"
#include "integration/fixture.h"
#include "support/certificates.h"
#include "support/http_server.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

class SigningKey {
 public:
  SigningKey(std::string id, bool rsa, size_t bits = 2048)
      : id_(std::move(id)), rsa_(rsa), bits_(bits) {
    RunProgram({"openssl", "genpkey", "-out", path_, "-algorithm", rsa ? "RSA" : "EC", "-pkeyopt",
                rsa ? absl::StrCat("rsa_keygen_bits:", bits) : "ec_paramgen_curve:P-256"});
  }

  Json Jwk() const {
    // The numbers lie at fixed places from the end of the DER form.
    const std::string der =
        RunProgram({"openssl", "pkey", "-in", path_, "-pubout", "-outform", "DER"}).out;
    const auto part = [&](size_t from_end, size_t size) {
      return absl::WebSafeBase64Escape(der.substr(der.size() - from_end, size));
    };
    if (rsa_)
      return {
          {"kty", "RSA"}, {"kid", id_}, {"n", part((bits_ / 8) + 5, bits_ / 8)}, {"e", part(3, 3)}};
    return {
        {"kty", "EC"}, {"kid", id_}, {"crv", "P-256"}, {"x", part(64, 32)}, {"y", part(32, 32)}};
  }

  // A good token, with `changes` merged into its claims.
  std::string Sign(const Json& changes = Json::object(), const std::string& algorithm = "",
                   const Json& more_headers = Json::object()) const {
    Json claims = {{"iss", "https://issuer.example"},
                   {"aud", {"other", "oncepay"}},
                   {"sub", "dave"},
                   {"exp", absl::ToUnixSeconds(absl::Now()) + 600}};
    claims.merge_patch(changes);
    Json header = {{"alg", !algorithm.empty() ? algorithm
                           : rsa_             ? "RS256"
                                              : "ES256"},
                   {"kid", id_}};
    header.merge_patch(more_headers);
    const std::string text =
        absl::WebSafeBase64Escape(header.dump()) + "." + absl::WebSafeBase64Escape(claims.dump());
    const std::string pem = ReadFile(path_);
    std::error_code error;
    return text + "." +
           absl::WebSafeBase64Escape(rsa_ ? jwt::algorithm::rs256("", pem).sign(text, error)
                                          : jwt::algorithm::es256("", pem).sign(text, error));
  }

 private:
  std::string id_;
  bool rsa_;
  size_t bits_;
  std::string path_ = ScratchPath("signing-key");
};

class Jwt : public ServerTest {
 protected:
  static constexpr const char* kInvalid = "UNAUTHENTICATED CREDENTIAL_INVALID";

  void Publish(const Json& keys) { WriteFile(jwks_, Json{{"keys", keys}}.dump()); }
  void StartWith(const std::string& source, const Strings& flags = {}) {
    Start(Strings{"--auth=jwt", "--jwt-jwks", source, "--jwt-issuer=https://issuer.example",
                  "--jwt-audience=oncepay"} +
          flags);
  }
  Api As(const std::string& token) const {
    return Api(servers_[0].address()).With("authorization", "Bearer " + token);
  }

  const std::string jwks_ = ScratchPath("jwks.json");
  const SigningKey rsa_{"one", true};
  const SigningKey ec_{"two", false};
};

TEST_F(Jwt, OnlyAValidTokenIsLetIn) {
  Publish({rsa_.Jwk(), ec_.Jwk()});
  StartWith(jwks_);
  EXPECT_EQ(As(rsa_.Sign()).Create("K").outcome(), "OK");
  EXPECT_EQ(As(ec_.Sign({{"aud", "oncepay"}})).Create("K").outcome(), "REPLAY");
  EXPECT_EQ(As(ec_.Sign()).OverHttp(servers_[0].http_port()).Create("K").outcome(), "REPLAY");
  EXPECT_EQ(As("a.b.c").OverHttp(servers_[0].http_port()).Create("K").outcome(), kInvalid);
  const int64_t now = absl::ToUnixSeconds(absl::Now());
  for (const Json& change : std::vector<Json>{{{"exp", now - 120}},
                                              {{"exp", nullptr}},
                                              {{"exp", "never"}},
                                              {{"nbf", now + 600}},
                                              {{"nbf", 9999999999}},
                                              {{"iat", 9999999999}},
                                              {{"nbf", 1e300}},
                                              {{"nbf", UINT64_MAX}},
                                              {{"exp", -9999999999}},
                                              {{"iss", "other"}},
                                              {{"iss", nullptr}},
                                              {{"aud", "other"}},
                                              {{"aud", nullptr}},
                                              {{"sub", nullptr}},
                                              {{"sub", ""}},
                                              {{"sub", 7}},
                                              {{"sub", std::string("a\0b", 3)}}}) {
    EXPECT_EQ(As(rsa_.Sign(change)).Create("K").outcome(), kInvalid) << change;
  }
  for (const Json& far : {Json(9999999999), Json(253402300799), Json(1e300)})
    EXPECT_EQ(As(rsa_.Sign({{"exp", far}, {"nbf", now + 20}})).List().outcome(), "OK") << far;
  const std::string unsigned_token = rsa_.Sign(Json::object(), "none");
  for (const std::string& token :
       Strings{"x", "a.b.c", unsigned_token.substr(0, unsigned_token.rfind('.') + 1),
               rsa_.Sign(Json::object(), "", {{"crit", {"b64"}}, {"b64", true}}),
               rsa_.Sign(Json::object(), "HS256"), SigningKey("two", false).Sign(),
               SigningKey("three", false).Sign()}) {
    EXPECT_EQ(As(token).Create("K").outcome(), kInvalid) << token;
  }
  EXPECT_EQ(As(rsa_.Sign()).With("authorization", "Bearer " + rsa_.Sign()).List().outcome(),
            kInvalid);
  EXPECT_EQ(Api(servers_[0].address()).List().outcome(), "UNAUTHENTICATED CREDENTIAL_MISSING");
  EXPECT_EQ(sql_.Value("SELECT string_agg(user_id, ' ') FROM payments"), "dave");
}

TEST_F(Jwt, ASetMayHaveSpiffeKeysUnusableKeysAndRepeatedIds) {
  const SigningKey twin("two", false);
  Json spiffe = rsa_.Jwk();
  spiffe["use"] = "jwt-svid";
  Publish({{{"kty", "EC"}, {"kid", "bad"}, {"crv", "P-256"}, {"x", "AA"}, {"y", "AA"}},
           {{"kty", "RSA"}, {"kid", 7}},
           "text",
           spiffe,
           ec_.Jwk(),
           twin.Jwk()});
  StartWith(jwks_);
  for (const SigningKey* key : {&rsa_, &ec_, &twin})
    EXPECT_EQ(As(key->Sign()).List().outcome(), "OK");
  EXPECT_EQ(As(twin.Sign({{"iss", "other"}})).List().outcome(), kInvalid);
}

TEST_F(Jwt, KeysComeFromBehindAPrivateAuthorityOnlyIfThatIsNamed) {
  Publish(Json::array({rsa_.Jwk()}));
  const Certificate authority = NewAuthority();
  const Certificate served = Issue(authority, "IP:127.0.0.1");
  const int port = FreePort();
  const std::filesystem::path file = jwks_;
  const Background issuer(
      {"sh", "-c", R"(cd "$1" && exec "$2" s_server -WWW -accept "$3" -cert "$4" -key "$5")", "sh",
       file.parent_path(), Program("openssl"), absl::StrCat("127.0.0.1:", port), served.cert,
       served.key});
  Await("the issuer", [&] { return IsListening(port); });
  const std::string url = absl::StrCat("https://127.0.0.1:", port, "/", file.filename().string());
  EXPECT_THROW(StartWith(url), std::runtime_error);
  StartWith(url, {"--jwt-jwks-ca", authority.cert});
  EXPECT_EQ(As(rsa_.Sign()).List().outcome(), "OK");
}

TEST_F(Jwt, KeysFromAUrlRotateAndOutlastItsFailure) {
  Publish(Json::array({rsa_.Jwk()}));
  const HttpServer issuer(
      [&](const HttpServer::Request&) { return HttpServer::Response{200, ReadFile(jwks_)}; });
  StartWith(issuer.url() + "/jwks", {"--jwt-user-claim=tenant"});
  const Json tenant = {{"tenant", "shop"}};
  EXPECT_EQ(As(rsa_.Sign(tenant)).Create("K").outcome(), "OK");
  Publish(Json::array({ec_.Jwk()}));
  EXPECT_EQ(As(ec_.Sign(tenant)).Create("K").outcome(), "REPLAY");
  EXPECT_EQ(As(rsa_.Sign(tenant)).Create("K").outcome(), kInvalid);
  WriteFile(jwks_, "broken");
  EXPECT_EQ(As(rsa_.Sign(tenant)).Create("K").outcome(), "UNAVAILABLE SIGNING_KEYS_UNAVAILABLE");
  EXPECT_EQ(As(ec_.Sign(tenant)).Create("K").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments WHERE user_id = 'shop'"), 1);
}

TEST_F(Jwt, AWeakKeyIsSkippedAndAnEmptiedSetLetsNobodyIn) {
  const SigningKey weak("weak", /*rsa=*/true, 1024);
  const SigningKey weakest("weakest", /*rsa=*/true, 512);
  Json only_rs256 = weakest.Jwk();
  only_rs256["alg"] = "RS256";
  Publish({weak.Jwk(), only_rs256});
  EXPECT_THROW(StartWith(jwks_), std::runtime_error);
  Publish({weak.Jwk(), only_rs256, rsa_.Jwk()});
  StartWith(jwks_);
  for (const SigningKey* key : {&weak, &weakest})
    EXPECT_EQ(As(key->Sign()).List().outcome(), kInvalid);
  EXPECT_EQ(As(rsa_.Sign()).List().outcome(), "OK");

  Publish(Json::array());
  // An unknown key has the set read again at once.
  EXPECT_EQ(As(ec_.Sign()).List().outcome(), kInvalid);
  EXPECT_EQ(As(rsa_.Sign()).List().outcome(), kInvalid);
  servers_[0].program().AwaitOutput("refusing every JWT");
  Publish(Json::array({rsa_.Jwk()}));
  EXPECT_EQ(As(rsa_.Sign()).List().outcome(), "OK");
}

TEST_F(Jwt, AScopeClaimIsAStringOrAListAndATokenWithNoneMayDoNothing) {
  const SigningKey key("one", /*rsa=*/false);
  Publish(Json::array({key.Jwk()}));
  StartWith(jwks_, {"--jwt-scope-claim=scp"});
  const auto may = [&](const Json& scopes) {
    const Api api = As(key.Sign({{"scp", scopes}}));
    return std::pair(api.List().ok(), api.Create("K").ok());
  };
  EXPECT_EQ(may("openid charge"), std::pair(true, true));
  EXPECT_EQ(may(Json::array({"refund", "charge"})), std::pair(true, true));
  EXPECT_EQ(may("read recharge"), std::pair(true, false));
  for (const Json& none : {Json(), Json(""), Json("openid"), Json::array(), Json(7)})
    EXPECT_EQ(may(none), std::pair(false, false)) << none;
  EXPECT_THAT(As(key.Sign({{"scp", "operate read"}}))
                  .Call(&pb::AccountService::Stub::GetCaller, "")
                  ->scopes(),
              ElementsAre("read"));
}

}  // namespace
}  // namespace oncepay::test
