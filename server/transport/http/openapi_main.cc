// Makes the OpenAPI document from the protos and their comments. The build runs it:
//   oncepay_openapi DESCRIPTORS VERSION JSON_OUT CC_OUT

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/methods.h"
#include "google/protobuf/descriptor.pb.h"
#include "transport/http/binding.h"

namespace oncepay {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::MethodDescriptor;
using Field = google::protobuf::FieldDescriptor;
using Json = nlohmann::ordered_json;

// What the protos cannot say.
constexpr std::string_view kFrame = R"json({
  "openapi": "3.1.0",
  "info": {
    "title": "Oncepay",
    "description": "A payment service that never charges twice. Send each mutation with an Idempotency-Key, and send it again with the same key until you have an answer."
  },
  "servers": [{"url": "/"}],
  "security": [{"bearer": []}],
  "tags": [],
  "paths": {},
  "components": {
    "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "description": "An API key or a JWT, unless the server takes the user from a certificate or a proxy."}},
    "parameters": {
      "IdempotencyKey": {"name": "Idempotency-Key", "in": "header", "required": true, "schema": {"type": "string", "maxLength": 255}, "description": "A unique value such as a UUID, the same for every attempt."},
      "FirstSent": {"name": "Idempotency-First-Sent", "in": "header", "schema": {"type": "string", "format": "date-time"}, "description": "When the key was first sent. A retry that comes after the key may have expired is then refused."},
      "Prefer": {"name": "Prefer", "in": "header", "schema": {"type": "string"}, "description": "`wait=10` waits at most 10 seconds, rather than 60."},
      "LastEventId": {"name": "Last-Event-ID", "in": "header", "schema": {"type": "string"}, "description": "The last sequence already handled. It overrides `after_sequence`."}
    },
    "headers": {"Replayed": {"schema": {"type": "string", "const": "true"}, "description": "Present if this repeats the first answer under the key."}},
    "responses": {"Problem": {
      "description": "An error. After a 429 or a 5xx, send the call again with the same key.",
      "headers": {"Retry-After": {"schema": {"type": "integer"}, "description": "Seconds to wait, with 429 and 503."}},
      "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    }},
    "schemas": {"Problem": {
      "type": "object",
      "description": "An error, as in RFC 9457.",
      "required": ["type", "title", "status", "detail", "code", "reason", "metadata", "invalid_fields"],
      "properties": {
        "type": {"type": "string"}, "title": {"type": "string"}, "status": {"type": "integer"},
        "detail": {"type": "string", "description": "For people; it may change."},
        "code": {"type": "string", "description": "The gRPC code, such as `FAILED_PRECONDITION`."},
        "reason": {"type": "string", "description": "For programs, such as `IDEMPOTENCY_KEY_REUSED`."},
        "metadata": {"type": "object", "additionalProperties": {"type": "string"}},
        "invalid_fields": {"type": "array", "items": {"type": "object", "required": ["field", "description"],
          "properties": {"field": {"type": "string"}, "description": {"type": "string"}}}}
      }
    }}
  }
})json";

template <typename Described>
std::string CommentOn(const Described& described) {
  google::protobuf::SourceLocation location;
  if (!described.GetSourceLocation(&location)) return "";
  return std::string(absl::StripAsciiWhitespace(
      absl::StrReplaceAll(location.leading_comments, {{"\n\n ", "\n\n"}, {"\n ", " "}})));
}

template <typename Described>
Json WithComment(Json object, const Described& described) {
  if (const std::string comment = CommentOn(described); !comment.empty())
    object["description"] = comment;
  return object;
}

bool IsRequired(const Field& field) {
  const std::string comment = CommentOn(field);
  return comment.starts_with("Required.") || comment.starts_with("Required,");
}

Json Reference(std::string_view section, std::string_view name) {
  return {{"$ref", absl::StrCat("#/components/", section, "/", name)}};
}

class Document {
 public:
  explicit Document(std::string_view version) { json_["info"]["version"] = version; }
  std::string Text() const { return json_.dump(1); }

  void Add(const google::protobuf::ServiceDescriptor& service) {
    json_["tags"].push_back(WithComment({{"name", service.name()}}, service));
    for (int i = 0; i < service.method_count(); ++i) {
      const Binding binding(*service.method(i));
      Json operation = Operation(*service.method(i), binding);
      json_["paths"][binding.pattern()][absl::AsciiStrToLower(binding.http_method())] =
          std::move(operation);
    }
  }

 private:
  template <typename Type>
  Json Define(const Type& type) {
    const std::string name =
        absl::StrReplaceAll(type.full_name(), {{"payments.v1.", ""}, {".", ""}});
    if (!json_["components"]["schemas"].contains(name)) {
      Json schema = SchemaOf(type);
      json_["components"]["schemas"][name] = std::move(schema);
    }
    return Reference("schemas", name);
  }

  // Not an `enum`, with which a generated client would fail on a value of a later release.
  static Json SchemaOf(const google::protobuf::EnumDescriptor& type) {
    Json schema = {{"type", "string"}};
    std::string description = CommentOn(type) + "\n";
    for (int i = 0; i < type.value_count(); ++i) {
      schema["examples"].push_back(type.value(i)->name());
      absl::StrAppend(&description, "\n- `", type.value(i)->name(), "` ",
                      CommentOn(*type.value(i)));
    }
    schema["description"] = description;
    return schema;
  }

  Json SchemaOf(const Descriptor& type) {
    Json schema = {{"type", "object"}, {"properties", Json::object()}};
    for (int i = 0; i < type.field_count(); ++i) {
      const Field& field = *type.field(i);
      schema["properties"][field.name()] = WithComment(SchemaOf(field), field);
      if (IsRequired(field)) schema["required"].push_back(field.name());
    }
    return WithComment(schema, type);
  }

  Json SchemaOf(const Field& field) {
    if (field.is_map())
      return {{"type", "object"},
              {"additionalProperties", SchemaOfOne(*field.message_type()->map_value())}};
    return field.is_repeated() ? Json{{"type", "array"}, {"items", SchemaOfOne(field)}}
                               : SchemaOfOne(field);
  }

  Json SchemaOfOne(const Field& field) {
    switch (field.type()) {
      case Field::TYPE_STRING:
        return {{"type", "string"}};
      case Field::TYPE_BOOL:
        return {{"type", "boolean"}};
      case Field::TYPE_INT32:
        return {{"type", "integer"}, {"format", "int32"}};
      case Field::TYPE_INT64:
        return {{"type", "string"}, {"format", "int64"}};
      case Field::TYPE_ENUM:
        return Define(*field.enum_type());
      case Field::TYPE_MESSAGE:
        if (field.message_type()->full_name() == "google.protobuf.Timestamp")
          return {{"type", "string"}, {"format", "date-time"}};
        if (field.message_type()->full_name() == "google.protobuf.Duration")
          return {{"type", "string"}, {"pattern", "^[0-9]+(\\.[0-9]+)?s$"}};
        if (field.message_type()->full_name() == "google.protobuf.Any")
          return {{"type", "object"}, {"additionalProperties", true}};
        return Define(*field.message_type());
      default:
        throw std::runtime_error(
            absl::StrCat(field.full_name(), " has a type that HTTP does not carry yet"));
    }
  }

  Json Parameters(const MethodDescriptor& method, const Binding& binding, bool is_keyed) {
    Json parameters = Json::array();
    for (int i = 0; i < method.input_type()->field_count(); ++i) {
      const Field& field = *method.input_type()->field(i);
      const bool in_path = binding.IsInPath(field.name());
      if (!in_path && binding.has_body()) continue;
      parameters.push_back(WithComment({{"name", field.name()},
                                        {"in", in_path ? "path" : "query"},
                                        {"required", in_path || IsRequired(field)},
                                        {"schema", SchemaOf(field)}},
                                       field));
      if (field.is_map()) parameters.back().update({{"style", "deepObject"}, {"explode", true}});
    }
    if (is_keyed) parameters.push_back(Reference("parameters", "IdempotencyKey"));
    if (is_keyed || method.name().starts_with("Batch"))
      parameters.push_back(Reference("parameters", "FirstSent"));
    if (binding.waits()) parameters.push_back(Reference("parameters", "Prefer"));
    if (method.server_streaming()) parameters.push_back(Reference("parameters", "LastEventId"));
    return parameters;
  }

  Json Operation(const MethodDescriptor& method, const Binding& binding) {
    const std::string name = absl::StrCat("/", method.service()->full_name(), "/", method.name());
    const bool is_keyed = std::ranges::count(kKeyedMethods, name) > 0;
    const std::string comment = CommentOn(method);
    Json operation = {{"operationId", method.name()},
                      {"summary", comment.substr(0, comment.find('.'))},
                      {"description", comment},
                      {"tags", Json::array({method.service()->name()})},
                      {"parameters", Parameters(method, binding, is_keyed)}};
    if (binding.has_body()) {
      Json& body = operation["requestBody"];
      body["content"]["application/json"]["schema"] = Define(*method.input_type());
      body["required"] = SchemaOf(*method.input_type()).contains("required");
    }
    Json success = {{"description", method.server_streaming()
                                        ? "Server-sent events, each with this as its data."
                                        : CommentOn(*method.output_type())}};
    success["content"][method.server_streaming() ? "text/event-stream" : "application/json"]
           ["schema"] = Define(*method.output_type());
    if (is_keyed) success["headers"]["X-Idempotent-Replayed"] = Reference("headers", "Replayed");
    operation["responses"] = {{binding.creates_one() ? "201" : "200", success},
                              {"4XX", Reference("responses", "Problem")},
                              {"5XX", Reference("responses", "Problem")}};
    return operation;
  }

  Json json_ = Json::parse(kFrame);
};

}  // namespace
}  // namespace oncepay

int main(int argc, char** argv) try {
  if (argc != 5) return 2;
  std::ifstream input(argv[1], std::ios::binary);
  google::protobuf::FileDescriptorSet files;
  if (!files.ParseFromIstream(&input)) throw std::runtime_error("cannot read the descriptors");
  google::protobuf::DescriptorPool pool;
  oncepay::Document document(argv[2]);
  for (const auto& proto : files.file()) {
    const google::protobuf::FileDescriptor* file = pool.BuildFile(proto);
    for (int i = 0; i < file->service_count(); ++i) document.Add(*file->service(i));
  }
  std::ofstream json(argv[3]);
  std::ofstream source(argv[4]);
  json << document.Text() << std::endl;  // NOLINT(performance-avoid-endl)
  source << "#include <string_view>\nnamespace oncepay { std::string_view OpenApiDocument() { "
            "return R\"json("
         << document.Text() << ")json\"; } }" << std::endl;  // NOLINT(performance-avoid-endl)
  return json && source ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
