version: v2
modules:
  - path: src/main/protobuf
lint:
  use:
    - STANDARD
    - COMMENTS
  # Only millrace.v1 is public API. The rest is versioned by the peer handshake and by file headers.
  ignore_only:
    PACKAGE_VERSION_SUFFIX: &internal
      - src/main/protobuf/millrace/coordinator
      - src/main/protobuf/millrace/metadata
      - src/main/protobuf/millrace/peer
      - src/main/protobuf/millrace/raft
      - src/main/protobuf/millrace/storage
    COMMENTS: *internal
breaking:
  use:
    - FILE
