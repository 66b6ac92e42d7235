// How gRPC's calls reach handlers.
//
// Every method is registered as one whose requests are a stream, which is the same on the wire.
// gRPC would otherwise keep a call to itself until its whole request had come, beyond any bound of
// ours.

#pragma once

#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>

#include <memory>
#include <string_view>

#include "api/call.h"

namespace oncepay {

using Context = grpc::CallbackServerContext;

// A reactor that reads one request.
template <typename Reactor, typename Request>
class Arriving : public Reactor, private Arrivals::Entry {
 public:
  Arriving(const Backend& backend, Context& context, std::string_view method)
      : backend_(backend), context_(context), method_(method) {}

  Reactor* Begin() {
    this->StartRead(&*request_);
    backend_.arrivals.Add(*this);
    return this;
  }

 protected:
  // Must see that the call is finished.
  virtual void OnRequest(Call& call, const Request& request) = 0;
  void End(const absl::Status& status) {
    // Under a flood, OnDone may be long in coming.
    request_.reset();
    this->Finish(call_->End(status));
  }

 private:
  void OnReadDone(bool ok) final {
    if (!backend_.arrivals.Remove(*this)) return;
    if (ok) return OnRequest(call_.emplace(backend_, context_, method_), *request_);
    this->Finish({grpc::INVALID_ARGUMENT,
                  "The request is missing or malformed, or has text that is not UTF-8."});
  }
  void Refuse(const absl::Status& status) final {
    this->Finish(call_.emplace(backend_, context_, method_).End(status));
  }
  void OnDone() final { delete this; }

  const Backend& backend_;
  Context& context_;
  const std::string_view method_;
  std::optional<Request> request_{std::in_place};
  std::optional<Call> call_;
};

// A unary call, and the duty to finish it. Its request and its response live until then.
class OwnedCall {
 public:
  struct Finisher {
    virtual ~Finisher() = default;
    virtual void FinishCall(const absl::Status& status) = 0;
  };

  OwnedCall(Call& call, Finisher& finisher) : call_(&call), finisher_(&finisher) {}
  OwnedCall(OwnedCall&&) = default;
  OwnedCall& operator=(OwnedCall&&) = default;

  Call* operator->() const { return call_; }
  Call& operator*() const { return *call_; }
  friend void Finish(OwnedCall call, const absl::Status& status) {
    call.finisher_->FinishCall(status);
  }

 private:
  Call* call_;
  Finisher* finisher_;
};

class Service : public grpc::Service {
 public:
  explicit Service(const Backend& backend) : backend_(backend) {}

  // `method` is a literal, such as "/payments.v1.OrderService/GetOrder".
  template <typename Request, typename Response>
  void AddUnary(std::string_view method, void (*handle)(OwnedCall, const Request&, Response*)) {
    using Handler = grpc::internal::CallbackClientStreamingHandler<Request, Response>;
    Add(method, grpc::internal::RpcMethod::CLIENT_STREAMING,
        new Handler([this, method, handle](Context* context, Response* response) {
          return (new Unary<Request, Response>(backend_, *context, method, handle, response))
              ->Begin();
        }));
  }

  // `Stream` is an Arriving ServerBidiReactor.
  template <typename Stream, typename Request, typename Response>
  void AddStream(std::string_view method) {
    using Handler = grpc::internal::CallbackBidiHandler<Request, Response>;
    Add(method, grpc::internal::RpcMethod::BIDI_STREAMING,
        new Handler([this, method](Context* context) {
          return (new Stream(backend_, *context, method))->Begin();
        }));
  }

 private:
  template <typename Request, typename Response>
  class Unary final : public Arriving<grpc::ServerReadReactor<Request>, Request>,
                      private OwnedCall::Finisher {
   public:
    using Handle = void (*)(OwnedCall, const Request&, Response*);
    Unary(const Backend& backend, Context& context, std::string_view method, Handle handle,
          Response* response)
        : Unary::Arriving(backend, context, method), handle_(handle), response_(response) {}

   private:
    void OnRequest(Call& call, const Request& request) override {
      handle_({call, *this}, request, response_);
    }
    void FinishCall(const absl::Status& status) override { this->End(status); }

    const Handle handle_;
    Response* const response_;
  };

  void Add(std::string_view method, grpc::internal::RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is a literal.
    AddMethod(new grpc::internal::RpcServiceMethod(method.data(), type, nullptr));
    MarkMethodCallback(methods_++, handler);
  }

  const Backend& backend_;
  int methods_ = 0;
};

// Each adds the methods of one service of the API.
void AddPaymentMethods(Service& service);
void AddOrderMethods(Service& service);
void AddIdempotencyMethods(Service& service);
void AddEventMethods(Service& service);

}  // namespace oncepay
