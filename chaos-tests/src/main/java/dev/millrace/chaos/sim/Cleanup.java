package dev.millrace.chaos.sim;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * The settings by which a keyed topic loses records, small enough to take effect many times in a run.
 *
 * @param retentionMs -1 for no limit, as with {@code retentionBytes}
 */
record Cleanup(
        boolean deletes,
        boolean compacts,
        long retentionMs,
        long retentionBytes,
        long segmentMs,
        double dirtyRatio,
        long minLagMs,
        long maxLagMs,
        long tombstoneMs,
        String codec,
        boolean appendTime) {
    /** Longer than a run, and shorter than most jumps of a clock. */
    private static final long LONG_MS = 120_000;

    private static final List<String> CODECS = List.of("uncompressed", "gzip", "snappy", "lz4", "zstd");

    static Cleanup random(RandomGenerator random) {
        int policy = random.nextInt(5);
        long minLagMs = random.nextInt(3) > 0 ? 0 : 100L << random.nextInt(4);
        return new Cleanup(
                policy < 3,
                policy > 1,
                random.nextInt(3) == 0 ? -1 : randomTime(random),
                random.nextBoolean() ? -1 : 2_000L << random.nextInt(7),
                random.nextInt(4) == 0 ? LONG_MS : 100L << random.nextInt(5),
                random.nextInt(3) / 4.0,
                minLagMs,
                random.nextInt(5) == 0 ? Long.MAX_VALUE : minLagMs + (200L << random.nextInt(4)),
                random.nextInt(4) == 0 ? 0 : randomTime(random),
                random.nextInt(3) > 0 ? "producer" : Nemesis.pick(CODECS, random),
                random.nextInt(4) == 0);
    }

    /** Settings that have the offsets topic compacted, and its tombstones removed, within a run. */
    static Map<String, String> randomForOffsets(RandomGenerator random) {
        return new TreeMap<>(Map.of(
                "max.compaction.lag.ms", Long.toString(1_000L << random.nextInt(3)),
                "delete.retention.ms", Long.toString(500L * random.nextInt(3))));
    }

    private static long randomTime(RandomGenerator random) {
        return random.nextInt(5) == 0 ? LONG_MS : 300L << random.nextInt(4);
    }

    Map<String, String> settings() {
        Map<String, String> settings = new TreeMap<>();
        settings.put("cleanup.policy", !compacts ? "delete" : deletes ? "compact,delete" : "compact");
        settings.put("retention.ms", Long.toString(retentionMs));
        settings.put("retention.bytes", Long.toString(retentionBytes));
        settings.put("segment.ms", Long.toString(segmentMs));
        settings.put("segment.jitter.ms", Long.toString(segmentMs / 4));
        settings.put("min.cleanable.dirty.ratio", Double.toString(dirtyRatio));
        settings.put("min.compaction.lag.ms", Long.toString(minLagMs));
        settings.put("max.compaction.lag.ms", Long.toString(maxLagMs));
        settings.put("delete.retention.ms", Long.toString(tombstoneMs));
        settings.put("compression.type", codec);
        settings.put("message.timestamp.type", appendTime ? "LogAppendTime" : "CreateTime");
        return settings;
    }
}
