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
      thread_local const std::unique_ptr<Session> session = Session::Connect({url_}).value();
      const auto header = [&](const char* name) {
        const grpc::string_ref value = context->client_metadata().find(name)->second;
        return std::string(value.begin(), value.end());
      };
      const std::string user = header("x-user-id");
      const std::string hash = Sha256(header("idempotency-key"));
      absl::Status status;
      do {
        status =
            session->Transact([&] { return Create(*session, user, {hash}, *request, *response); });
      } while (absl::IsAborted(status));
      reactor->Finish(status.ok() ? grpc::Status::OK
                                  : grpc::Status(grpc::INTERNAL, status.ToString()));
    });
    return reactor;
  }

  static absl::Status Create(Session& session, const std::string& user, Bytes hash,
                             const pb::CreatePaymentRequest& request,
                             pb::CreatePaymentResponse& response) {
    const auto key = [&] { return Params().Set("user", user).Set("hash", hash); };
    ABSL_RETURN_IF_ERROR(session.Run(R"(
        INSERT INTO idempotency_keys VALUES (now(), now() + '24h', @user, @hash, '', @request, '')
        ON CONFLICT DO NOTHING)",
                                     key().Set("request", Bytes{request.SerializeAsString()})));
    ABSL_ASSIGN_OR_RETURN(
        const std::string saved,
        session.QueryOne("SELECT answer FROM idempotency_keys WHERE user_id = @user AND key_hash = "
                         "@hash FOR UPDATE",
                         key(), [](const Row& row) { return row.Bytea("answer"); }));
    if (response.mutable_payment()->ParseFromString(saved) && !response.payment().id().empty()) {
      response.set_replayed(true);
      return absl::OkStatus();
    }
    const pb::Payment& payment = *response.mutable_payment() =
        oncepay::Create(NewId("pay_"), request, "").payment;
    const std::string answer = payment.SerializeAsString();
    ABSL_RETURN_IF_ERROR(session.Run(R"(
        INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                              currency, description, payment_method, customer, processor)
        VALUES (now(), now(), @amount, 'PENDING', false, @user, @id, @currency, @description,
                '', '', ''))",
                                     Params()
                                         .Set("amount", payment.amount())
                                         .Set("user", user)
                                         .Set("id", payment.id())
                                         .Set("currency", payment.currency())
                                         .Set("description", payment.description())));
    ABSL_RETURN_IF_ERROR(session.Run(R"(
        WITH counter AS (
          INSERT INTO feed_heads AS f VALUES (1, @user)
          ON CONFLICT (user_id) DO UPDATE SET last_sequence = f.last_sequence + 1
          RETURNING last_sequence)
        INSERT INTO events SELECT now(), last_sequence, @user, 'payment.created', @answer
        FROM counter)",
                                     Params().Set("user", user).Set("answer", Bytes{answer})));
    return session.Run(R"(
        UPDATE idempotency_keys SET resource_id = @id, answer = @answer
        WHERE user_id = @user AND key_hash = @hash)",
                       key().Set("id", payment.id()).Set("answer", Bytes{answer}));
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
