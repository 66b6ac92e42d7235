version: v2
lint:
  use: [STANDARD, COMMENT_RPC, COMMENT_SERVICE, COMMENT_MESSAGE, COMMENT_ENUM]
  # Get methods return the resource itself, as AIP-131 asks.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
