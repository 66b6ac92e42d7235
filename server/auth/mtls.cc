#include "auth/mtls.h"

namespace oncepay {
namespace {

class MtlsAuthenticator final : public Authenticator {
  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const std::vector<std::string> uris = credentials.peer_uris();
    reply(uris.size() == 1
              ? UserNamed(uris.front())
              : InvalidCredential("The client certificate must have exactly one URI SAN."));
  }
};

}  // namespace

std::unique_ptr<Authenticator> NewMtlsAuthenticator() {
  return std::make_unique<MtlsAuthenticator>();
}

}  // namespace oncepay
