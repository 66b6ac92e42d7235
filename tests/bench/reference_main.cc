// The servers that Oncepay is measured against.
//   oncepay_reference ADDRESS                    the ceiling: a handler that does nothing
//   oncepay_reference ADDRESS URL CONNECTIONS    the textbook: a transaction for each call

#include <grpcpp/grpcpp.h>

#include <iostream>

#include "bench/textbook.h"
#include "domain/resources.h"
#include "payments/v1/payment_service.grpc.pb.h"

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

}  // namespace

}  // namespace oncepay::test

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 4) return 2;
  std::unique_ptr<grpc::Service> service = std::make_unique<oncepay::test::Ceiling>();
  if (argc == 4) service = oncepay::test::NewTextbook(argv[2], std::stoi(argv[3]));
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
