// The servers that Oncepay is measured against.
//   oncepay_reference ADDRESS                    the ceiling: a handler that does nothing
//   oncepay_reference ADDRESS URL CONNECTIONS    the textbook: a transaction for each call

#include <grpcpp/grpcpp.h>

#include <iostream>

#include "absl/status/status_macros.h"
#include "base/crypto.h"
#include "base/thread_pool.h"
#include "domain/lifecycle.h"
#include "payments/v1/payment_service.grpc.pb.h"
#include "postgres/session.h"

namespace oncepay::test {
namespace {

using Context = grpc::CallbackServerContext;

class Ceiling final : public pb::PaymentService::CallbackService {
  grpc::ServerUnaryReactor* CreatePayment(Context* context,
                                          const pb::CreatePaymentRequest* /*request*/,
                                          pb::CreatePaymentResponse* /*response*/) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

// Writes the rows that Oncepay writes, with prepared statements. It neither authenticates nor
// validates, and keeps no metrics.
class Textbook final : public pb::PaymentService::CallbackService {
 public:
  Textbook(std::string url, int connections) : url_(std::move(url)), threads_(connections) {}

 private:
  grpc::ServerUnaryReactor* CreatePayment(Context* context, const pb::CreatePaymentRequest* request,
                                          pb::CreatePaymentResponse* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    threads_.Submit([=, this] {
      thread_local const std::unique_ptr<Session> session = [&] {
        auto connected = Session::Connect(url_).value();
        connected->Run("SELECT 1").IgnoreError();
        connected->RunScript("RESET lock_timeout").IgnoreError();
        return connected;
      }();
      const auto header = [&](const char* name) {
        const grpc::string_ref value = context->client_metadata().find(name)->second;
        return std::string(value.begin(), value.end());
      };
      const std::string user = header("x-user-id");
      const std::string hash = Sha256(header("idempotency-key"));
      const absl::Status status =
          session->Transact([&] { return Create(*session, user, {hash}, *request, *response); });
      reactor->Finish(status.ok() ? grpc::Status::OK
                                  : grpc::Status(grpc::INTERNAL, status.ToString()));
    });
    return reactor;
  }

  static absl::Status Create(Session& session, const std::string& user, Bytes hash,
                             const pb::CreatePaymentRequest& request,
                             pb::CreatePaymentResponse& response) {
    const auto run = [&](std::string_view sql, const auto&... values) {
      return session.Run(sql, Params::Of(values...));
    };
    ABSL_RETURN_IF_ERROR(run(R"(
        INSERT INTO idempotency_keys VALUES (now(), now() + '24h', $1::text, $2::bytea, '', $3::bytea, '')
        ON CONFLICT DO NOTHING)",
                             user, hash, Bytes{request.SerializeAsString()})
                             .status());
    ABSL_ASSIGN_OR_RETURN(const Rows key, run(R"(
        SELECT answer FROM idempotency_keys WHERE user_id = $1::text AND key_hash = $2::bytea
        FOR UPDATE)",
                                              user, hash));
    if (response.mutable_payment()->ParseFromString(key.front().Bytea(0)) &&
        !response.payment().id().empty()) {
      response.set_replayed(true);
      return absl::OkStatus();
    }
    const pb::Payment& payment = *response.mutable_payment() =
        NewPayment(NewId("pay_"), request, "");
    const std::string answer = payment.SerializeAsString();
    ABSL_RETURN_IF_ERROR(run(R"(
        INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                              currency, description, payment_method, customer, processor)
        VALUES (now(), now(), $1::bigint, 'PENDING', false, $2::text, $3::text, $4::text, $5::text,
                '', '', ''))",
                             payment.amount(), user, payment.id(), payment.currency(),
                             payment.description())
                             .status());
    ABSL_RETURN_IF_ERROR(run(R"(
        WITH counter AS (
          INSERT INTO feeds AS f VALUES (1, $1::text)
          ON CONFLICT (user_id) DO UPDATE SET last_sequence = f.last_sequence + 1
          RETURNING last_sequence)
        INSERT INTO events SELECT now(), last_sequence, $1::text, 'payment.created', $2::bytea
        FROM counter)",
                             user, Bytes{answer})
                             .status());
    return run(R"(
        UPDATE idempotency_keys SET resource_id = $3::text, answer = $4::bytea
        WHERE user_id = $1::text AND key_hash = $2::bytea)",
               user, hash, payment.id(), Bytes{answer})
        .status();
  }

  const std::string url_;
  ThreadPool threads_;
};

}  // namespace

}  // namespace oncepay::test

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 4) return 2;
  std::unique_ptr<grpc::Service> service = std::make_unique<oncepay::test::Ceiling>();
  if (argc == 4) service = std::make_unique<oncepay::test::Textbook>(argv[2], std::stoi(argv[3]));
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(argv[1], grpc::InsecureServerCredentials())
                          .RegisterService(service.get())
                          .BuildAndStart();
  if (server == nullptr) return 1;
  std::cout << "serving\n" << std::flush;
  server->Wait();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
