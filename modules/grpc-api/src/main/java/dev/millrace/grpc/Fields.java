package dev.millrace.grpc;

import dev.millrace.broker.Acks;
import dev.millrace.broker.Logs;
import dev.millrace.metadata.ElectionKind;
import dev.millrace.proto.v1.Compression;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.Format;
import dev.millrace.records.Codec;

/** Reads the fields that several requests share. A value that means nothing is a {@link BadRequest}. */
final class Fields {
    /** Leaves room under the 4 MiB that gRPC clients take by default. */
    static final int DEFAULT_RESPONSE_BYTES = 1 << 20;

    static final int RESPONSE_BYTES_MAX = 16 << 20;

    private Fields() {}

    /** A count, size or time for which 0 stands for the default. */
    static int orDefault(String name, int value, int otherwise) {
        return notNegative(name, value) == 0 ? otherwise : value;
    }

    static long notNegative(String name, long value) {
        if (value < 0) {
            throw new BadRequest(name + " is " + value + ", but cannot be negative");
        }
        return value;
    }

    static int maxBytes(int value) {
        return Math.min(orDefault("max_bytes", value, DEFAULT_RESPONSE_BYTES), RESPONSE_BYTES_MAX);
    }

    static int leaderEpoch(boolean given, int value) {
        return given ? (int) notNegative("leader_epoch", value) : Logs.ANY_LEADER_EPOCH;
    }

    /** The time that stands for this edge in {@link Logs#findOffset}. */
    static long time(Edge edge) {
        return switch (edge) {
            case EDGE_START -> Logs.EARLIEST;
            case EDGE_END -> Logs.LATEST;
            case EDGE_UNSPECIFIED, UNRECOGNIZED ->
                throw new BadRequest("give a time_ms, or an edge of EDGE_START or EDGE_END");
        };
    }

    static ElectionKind election(Election election) {
        return switch (election) {
            case ELECTION_UNSPECIFIED, ELECTION_PREFERRED -> ElectionKind.PREFERRED;
            case ELECTION_UNCLEAN -> ElectionKind.UNCLEAN;
            case UNRECOGNIZED -> throw new BadRequest("election must be ELECTION_PREFERRED or ELECTION_UNCLEAN");
        };
    }

    static boolean wantsBatches(Format format) {
        BadRequest.unless(format != Format.UNRECOGNIZED, "format must be FORMAT_RECORDS or FORMAT_BATCHES");
        return format == Format.FORMAT_BATCHES;
    }

    static Acks acks(dev.millrace.proto.v1.Acks acks) {
        return switch (acks) {
            case ACKS_UNSPECIFIED, ACKS_ALL -> Acks.ALL;
            case ACKS_LEADER -> Acks.LEADER;
            case ACKS_NONE -> Acks.NONE;
            case UNRECOGNIZED -> throw new BadRequest("acks must be ACKS_ALL, ACKS_LEADER or ACKS_NONE");
        };
    }

    static Codec codec(Compression compression) {
        return switch (compression) {
            case COMPRESSION_UNSPECIFIED -> Codec.NONE;
            case COMPRESSION_GZIP -> Codec.GZIP;
            case COMPRESSION_SNAPPY -> Codec.SNAPPY;
            case COMPRESSION_LZ4 -> Codec.LZ4;
            case COMPRESSION_ZSTD -> Codec.ZSTD;
            case UNRECOGNIZED -> throw new BadRequest("compression must be gzip, Snappy, LZ4, Zstandard or left out");
        };
    }
}
