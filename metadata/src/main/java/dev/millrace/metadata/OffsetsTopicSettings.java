package dev.millrace.metadata;

import dev.millrace.metadata.settings.Settings;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The size of the topic that holds groups and their offsets.
 *
 * @param partitions counts only when the topic is created, since it decides where each group lives
 * @param replicationFactor or {@link NewTopic#DEFAULT}: one replica for each broker, up to 3 or a higher default
 * @param settings what the topic is created with, by key, besides those that keep it safe
 */
public record OffsetsTopicSettings(int partitions, int replicationFactor, Map<String, String> settings) {
    public static final int PARTITIONS_MAX = 1000;
    public static final OffsetsTopicSettings DEFAULTS =
            new OffsetsTopicSettings(Settings.OFFSETS_PARTITIONS.byDefault(), NewTopic.DEFAULT);

    /** With segments of the usual size. */
    public OffsetsTopicSettings(int partitions, int replicationFactor) {
        this(partitions, replicationFactor, Settings.OFFSETS_SEGMENT_BYTES.byDefault());
    }

    /** Its segments roll hourly at the latest, so that a quiet one is compacted too. */
    public OffsetsTopicSettings(int partitions, int replicationFactor, int segmentBytes) {
        this(
                partitions,
                replicationFactor,
                Map.of(
                        Settings.SEGMENT_BYTES.key(), Integer.toString(segmentBytes),
                        Settings.SEGMENT_MS.key(), Long.toString(TimeUnit.HOURS.toMillis(1))));
    }
}
