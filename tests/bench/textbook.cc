#include "bench/textbook.h"

#include <grpcpp/grpcpp.h>

#include "base/crypto.h"
#include "base/thread_pool.h"
#include "domain/lifecycle.h"
#include "domain/observe.h"
#include "payments/rows.h"
#include "payments/v1/payment_service.grpc.pb.h"
#include "postgres/session.h"

namespace oncepay::test {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

const Routing kOneAccount({{.name = "textbook", .processor = "textbook"}}, absl::ZeroDuration());

std::optional<Operation> OwedBy(const Transition& step) {
  return OperationIn(step.operations, step.payment.id());
}

// The steps of one call.
struct Steps {
  Session& session;
  std::string user;
  std::string key_hash;

  Params Key() const { return Params().Set("user", user).Set("hash", Bytes{key_hash}); }
  Params Of(const std::string& id) const { return Params().Set("user", user).Set("id", id); }

  absl::Status Transact(absl::FunctionRef<absl::Status()> body) const {
    absl::Status status;
    do status = session.Transact(body);
    while (absl::IsAborted(status));
    return status;
  }

  // The saved answer, or nothing.
  absl::StatusOr<std::string> Claim(const google::protobuf::Message& request) const {
    ABSL_RETURN_IF_ERROR(session.Run(R"(
        INSERT INTO idempotency_keys VALUES (now(), now() + '24h', @user, @hash, '', @request, '')
        ON CONFLICT DO NOTHING)",
                                     Key().Set("request", Bytes{request.SerializeAsString()})));
    return session.QueryOne(
        "SELECT answer FROM idempotency_keys WHERE user_id = @user AND key_hash = @hash FOR UPDATE",
        Key(), [](const Row& row) { return row.Bytea("answer"); });
  }

  absl::Status Insert(const pb::Payment& payment) const {
    return session.Run(
        R"(
        INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                              currency, description, metadata, reference, payment_method, customer,
                              processor)
        VALUES (now(), now(), @amount, @status::payment_status, @manual, @user, @id, @currency,
                @description, nullif(@metadata, '')::jsonb, nullif(@reference, ''), @method, '',
                @processor))",
        Of(payment.id())
            .Set("amount", payment.amount())
            .Set("status", NameOf(payment.status()))
            .Set("manual", payment.capture_method() == pb::CAPTURE_METHOD_MANUAL)
            .Set("currency", payment.currency())
            .Set("description", payment.description())
            .Set("metadata", payment.metadata().empty() ? "" : ToJsonObject(payment.metadata()))
            .Set("reference", payment.reference())
            .Set("method", payment.payment_method())
            .Set("processor", payment.processor()));
  }

  absl::StatusOr<pb::Payment> Read(const std::string& id, bool lock) const {
    return session.QueryOne(
        lock ? "SELECT * FROM payments WHERE user_id = @user AND id = @id FOR UPDATE"
             : "SELECT * FROM payments WHERE user_id = @user AND id = @id",
        Of(id), ReadPayment);
  }

  absl::Status Update(const pb::Payment& payment) const {
    return session.Run(R"(
        UPDATE payments SET updated_at = now(), status = @status::payment_status, captured_amount = @captured
        WHERE user_id = @user AND id = @id)",
                       Of(payment.id())
                           .Set("status", NameOf(payment.status()))
                           .Set("captured", payment.captured_amount()));
  }

  absl::Status AppendEvent(const Transition& step, const std::string& resource) const {
    return session.Run(
        R"(
        WITH counter AS (
          INSERT INTO feed_heads AS f VALUES (1, @user)
          ON CONFLICT (user_id) DO UPDATE SET last_sequence = f.last_sequence + 1
          RETURNING last_sequence)
        INSERT INTO events (created_at, sequence, user_id, type, resource, payment_id)
        SELECT now(), last_sequence, @user, @type, @resource, @id FROM counter)",
        Of(step.payment.id()).Set("type", step.event_type).Set("resource", Bytes{resource}));
  }

  absl::Status Conclude(const Transition& step) const {
    const std::string answer = step.payment.SerializeAsString();
    if (const std::optional<Operation> owed = OwedBy(step)) {
      ABSL_RETURN_IF_ERROR(session.Run(
          R"(
          INSERT INTO jobs (created_at, due_at, priority, amount, user_id, kind, subject, payment_id, action, account)
          VALUES (now(), now(), 0, @amount, @user, 'operation', @id, @id, @kind, 'textbook'))",
          Of(step.payment.id()).Set("amount", owed->amount).Set("kind", NameOf(owed->kind))));
    }
    ABSL_RETURN_IF_ERROR(AppendEvent(step, answer));
    return session.Run(R"(
        UPDATE idempotency_keys SET resource_id = @id, answer = @answer
        WHERE user_id = @user AND key_hash = @hash)",
                       Key().Set("id", step.payment.id()).Set("answer", Bytes{answer}));
  }

  absl::Status Approve(const Transition& owing) const {
    const Operation owed = OwedBy(owing).value();
    const bool captures = owed.kind == OperationKind::kCapture;
    const Outcome outcome{captures ? Outcome::State::kSucceeded : Outcome::State::kAuthorized,
                          owed.amount};
    PaymentRecords records{owing.payment,
                           {{owing.payment.id(), Operation{.kind = owed.kind, .id = "op"}}}};
    ABSL_ASSIGN_OR_RETURN(
        const Findings findings,
        Observe(records, {.payment = outcome, .operation_id = "op"}, kOneAccount, absl::Now()));
    const Transition& step = findings.transitions.at(0);
    ABSL_RETURN_IF_ERROR(Update(step.payment));
    ABSL_RETURN_IF_ERROR(session.Run(
        "DELETE FROM jobs WHERE user_id = @user AND kind = 'operation' AND subject = @id",
        Of(step.payment.id())));
    return AppendEvent(step, step.payment.SerializeAsString());
  }

  template <typename Response>
  absl::Status Mutate(const google::protobuf::Message& request, Response& response,
                      absl::FunctionRef<absl::StatusOr<Transition>()> write) const {
    Transition step;
    ABSL_RETURN_IF_ERROR(Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const std::string saved, Claim(request));
      response.set_replayed(!saved.empty() && response.mutable_payment()->ParseFromString(saved));
      if (response.replayed()) return absl::OkStatus();
      ABSL_ASSIGN_OR_RETURN(step, write());
      *response.mutable_payment() = step.payment;
      return Conclude(step);
    }));
    return OwedBy(step) ? Transact([&] { return Approve(step); }) : absl::OkStatus();
  }
};

class Textbook final : public pb::PaymentService::CallbackService {
 public:
  Textbook(std::string url, int connections) : url_(std::move(url)), threads_(connections) {}

 private:
  Reactor* Serve(Context* context, std::string_view method,
                 std::function<absl::Status(const Steps&)> run) {
    Reactor* reactor = context->DefaultReactor();
    threads_.Submit([=, this, run = std::move(run)] {
      thread_local const std::unique_ptr<Session> session = Session::Connect({url_}).value();
      const auto header = [&](const char* name) {
        const grpc::string_ref value = context->client_metadata().find(name)->second;
        return std::string(value.begin(), value.end());
      };
      const absl::Status status =
          run({*session, header("x-user-id"), Sha256(header("idempotency-key").append(method))});
      reactor->Finish(status.ok() ? grpc::Status::OK
                                  : grpc::Status(grpc::INTERNAL, status.ToString()));
    });
    return reactor;
  }

  Reactor* CreatePayment(Context* context, const pb::CreatePaymentRequest* request,
                         pb::CreatePaymentResponse* response) override {
    return Serve(context, "create", [=](const Steps& steps) {
      return steps.Mutate(*request, *response, [&]() -> absl::StatusOr<Transition> {
        Transition step = Create(NewId("pay_"), *request);
        ABSL_RETURN_IF_ERROR(
            ChargeAtOnce(step, {steps.user, {}, kOneAccount, {}}, /*in_batch=*/false));
        ABSL_RETURN_IF_ERROR(steps.Insert(step.payment));
        return step;
      });
    });
  }

  Reactor* CapturePayment(Context* context, const pb::CapturePaymentRequest* request,
                          pb::CapturePaymentResponse* response) override {
    return Serve(context, "capture", [=](const Steps& steps) {
      return steps.Mutate(*request, *response, [&]() -> absl::StatusOr<Transition> {
        ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, steps.Read(request->id(), /*lock=*/true));
        ABSL_ASSIGN_OR_RETURN(Transition step, Capture(payment, *request, kOneAccount));
        ABSL_RETURN_IF_ERROR(steps.Update(step.payment));
        return step;
      });
    });
  }

  Reactor* WaitPayment(Context* context, const pb::WaitPaymentRequest* request,
                       pb::Payment* response) override {
    return Serve(context, "wait", [=](const Steps& steps) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*response, steps.Read(request->id(), /*lock=*/false));
      return absl::OkStatus();
    });
  }

  const std::string url_;
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewTextbook(std::string url, int connections) {
  return std::make_unique<Textbook>(std::move(url), connections);
}

}  // namespace oncepay::test
