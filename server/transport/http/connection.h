#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <string>

#include "transport/http/gateway.h"
#include "transport/http/socket.h"
#include "transport/http/timeouts.h"
#include "transport/net/connections.h"

namespace oncepay {

// What all HTTP connections share. It outlives them.
struct HttpFront {
  Gateway& gateway;
  Connections& connections;
  Timeouts& timeouts;
  absl::Duration max_connection_age;
};

// Serves HTTP/1.1 on a socket, a request at a time, until either side closes it. Returns at once.
void ServeConnection(const HttpFront& front, const boost::asio::any_io_executor& strand, int socket,
                     Ssl ssl, std::string peer);

}  // namespace oncepay
