#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <memory>
#include <string>
#include <vector>

namespace oncepay {

using Ssl = std::unique_ptr<SSL, void (*)(SSL*)>;

// Bytes in and out, with TLS or without. It holds no buffer while it waits; Asio's own TLS stream
// holds 68 KB.
class Socket {
 public:
  template <typename T>
  using Awaitable = boost::asio::awaitable<T>;

  // `descriptor` does not block. `ssl` is null for plaintext.
  Socket(const boost::asio::any_io_executor& executor, int descriptor, Ssl ssl)
      : descriptor_(descriptor), waiter_(executor, descriptor), ssl_(std::move(ssl)) {
    if (ssl_ == nullptr) return;
    SSL_set_fd(ssl_.get(), descriptor);
    SSL_set_accept_state(ssl_.get());
  }
  ~Socket() { shutdown(descriptor_, SHUT_RDWR); }

  // Appends what has come, once there is any. False at the end.
  Awaitable<bool> Read(std::string& into) {
    while (true) {
      if (const int count = ReadNow(into); count > 0) {
        // A fast sender must not keep the thread.
        if (count >= 4096)
          co_await boost::asio::post(waiter_.get_executor(), boost::asio::use_awaitable);
        co_return true;
      } else if (!co_await AwaitRetry(count, Waiter::wait_read)) {
        co_return false;
      }
    }
  }

  Awaitable<bool> Write(std::string_view text) {
    while (!text.empty()) {
      const int size = static_cast<int>(text.size());
      ERR_clear_error();
      const int count = ssl_ ? SSL_write(ssl_.get(), text.data(), size)
                             : static_cast<int>(send(descriptor_, text.data(), size, MSG_NOSIGNAL));
      if (count > 0) {
        text.remove_prefix(count);
      } else if (!co_await AwaitRetry(count, Waiter::wait_write)) {
        co_return false;
      }
    }
    co_return true;
  }

  void EndWriting() {
    if (ssl_) SSL_shutdown(ssl_.get());
    shutdown(descriptor_, SHUT_WR);
  }

  bool has_tls() const { return ssl_ != nullptr; }

  // Safe from any thread.
  bool HasPeerGone() const {
    pollfd state{descriptor_, POLLRDHUP};
    return poll(&state, 1, 0) > 0;
  }

  // The URI SANs of the client's certificate, which the handshake has verified.
  std::vector<std::string> PeerUris() const {
    std::vector<std::string> uris;
    const X509* peer = ssl_ ? SSL_get0_peer_certificate(ssl_.get()) : nullptr;
    if (peer == nullptr) return uris;
    auto* names =
        static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(peer, NID_subject_alt_name, nullptr, nullptr));
    for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i) {
      int type = 0;
      const auto* name = static_cast<ASN1_STRING*>(
          GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type));
      if (type == GEN_URI)
        uris.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
                          ASN1_STRING_length(name));
    }
    GENERAL_NAMES_free(names);
    return uris;
  }

 private:
  using Waiter = boost::asio::posix::stream_descriptor;

  int ReadNow(std::string& into) {
    thread_local std::array<char, 16384> bytes;
    ERR_clear_error();
    const int count = ssl_ ? SSL_read(ssl_.get(), bytes.data(), bytes.size())
                           : static_cast<int>(recv(descriptor_, bytes.data(), bytes.size(), 0));
    if (count > 0) into.append(bytes.data(), count);
    return count;
  }

  // False if the call that gave `result` would fail again.
  Awaitable<bool> AwaitRetry(int result, Waiter::wait_type ready) {
    if (ssl_) {
      const int error = SSL_get_error(ssl_.get(), result);
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) co_return false;
      ready = error == SSL_ERROR_WANT_READ ? Waiter::wait_read : Waiter::wait_write;
    } else if (result == 0 || errno != EAGAIN) {
      co_return false;
    }
    const auto [error] =
        co_await waiter_.async_wait(ready, boost::asio::as_tuple(boost::asio::use_awaitable));
    co_return !error;
  }

  const int descriptor_;
  Waiter waiter_;
  const Ssl ssl_;
};

}  // namespace oncepay
