#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "api/call.h"

namespace oncepay {

// One method of the API, as a transport sees it.
struct Handler {
  using Message = google::protobuf::Message;

  // A literal, such as "/payments.v1.OrderService/GetOrder".
  std::string_view name;
  Scope scope;
  const google::protobuf::MethodDescriptor* method;
  const Message* request_prototype;
  const Message* response_prototype;
  // Sees that the call is finished. A stream leaves `response` alone.
  std::function<void(OwnedCall, const Message& request, Message* response)> serve;
};

// Every method of the API. Each transport serves all that it finds here.
class Handlers {
 public:
  Handlers();

  template <typename Request, typename Response>
  void Add(std::string_view name, Scope scope,
           void (*serve)(OwnedCall, const Request&, Response*)) {
    Add({name, scope, nullptr, &Request::default_instance(), &Response::default_instance(),
         [serve](OwnedCall call, const Handler::Message& request, Handler::Message* response) {
           serve(std::move(call), static_cast<const Request&>(request),
                 static_cast<Response*>(response));
         }});
  }

  const std::vector<Handler>& all() const { return all_; }

 private:
  void Add(Handler handler);

  std::vector<Handler> all_;
};

// Each adds the methods of one service.
void AddPaymentMethods(Handlers& handlers);
void AddSavedMethodMethods(Handlers& handlers);
void AddOrderMethods(Handlers& handlers);
void AddIdempotencyMethods(Handlers& handlers);
void AddEventMethods(Handlers& handlers);
void AddWebhookMethods(Handlers& handlers);
void AddReportMethods(Handlers& handlers);
void AddAccountMethods(Handlers& handlers);
void AddAuditMethods(Handlers& handlers);
void AddOperatorMethods(Handlers& handlers);

}  // namespace oncepay
