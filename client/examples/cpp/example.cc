// Usage: oncepay_example ADDRESS API_KEY
#include <oncepay/client.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const oncepay::Client client({.address = argv[1], .token = argv[2]});

  payments::v1::CreatePaymentRequest request;
  request.set_amount(1999);
  request.set_currency("USD");
  const auto created = client.CreatePayment(request);
  if (created.ok()) {
    std::cout << "created " << created->payment().id() << '\n';
  } else if (const auto key = oncepay::UnknownOutcomeKey(created.status())) {
    std::cout << "unknown: send it again with the key " << *key << '\n';
  } else {
    std::cout << "refused: " << created.status().message() << '\n';
  }
  return created.ok() ? 0 : 1;
}
