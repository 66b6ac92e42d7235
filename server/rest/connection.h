#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <string>

#include "net/connections.h"
#include "rest/gateway.h"
#include "rest/socket.h"
#include "rest/warden.h"

namespace oncepay {

// What all HTTP connections share. It outlives them.
struct HttpFront {
  Gateway& gateway;
  Connections& connections;
  Warden& warden;
  absl::Duration max_connection_age;
};

// Serves HTTP/1.1 on a socket, a request at a time, until either side closes it. Returns at once.
void ServeConnection(const HttpFront& front, const boost::asio::any_io_executor& strand, int socket,
                     Ssl ssl, std::string peer);

}  // namespace oncepay
