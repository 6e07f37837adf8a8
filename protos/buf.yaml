version: v2
lint:
  use:
    - STANDARD
  except:
    # As in Google's AIPs, a call returns the resource itself rather than a wrapper around it.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE
