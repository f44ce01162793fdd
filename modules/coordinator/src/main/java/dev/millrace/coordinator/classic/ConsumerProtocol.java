package dev.millrace.coordinator.classic;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What consumers put into the classic protocol's opaque fields. Later versions only add fields, so one that is unknown
 * is read as the latest. Bytes that are not in this format give an empty result.
 */
public final class ConsumerProtocol {
    /** The protocol type of a group whose members use this format. */
    public static final String TYPE = "consumer";

    private static final int LATEST_VERSION = 3;
    private static final int NULL_LENGTH = -1;

    /** Some partitions of a topic, which need not exist. */
    public record TopicPartitions(String topic, List<Integer> indexes) {}

    /**
     * A member's metadata.
     *
     * @param userData its assignor's own; empty for none
     * @param owned what it goes on reading during the rebalance; empty before version 1
     * @param generation in which it was given those, or -1
     */
    public record Subscription(
            int version,
            List<String> topics,
            ByteString userData,
            List<TopicPartitions> owned,
            int generation,
            @Nullable String rack) {}

    /** A member's assignment. */
    public record Assignment(List<TopicPartitions> partitions, ByteString userData) {}

    private ConsumerProtocol() {}

    public static Optional<Subscription> readSubscription(ByteString metadata) {
        return read(metadata, in -> {
            int version = readVersion(in);
            return new Subscription(
                    version,
                    readList(in, ConsumerProtocol::readString),
                    readBytes(in, in.getInt()),
                    version >= 1 ? readPartitions(in) : List.of(),
                    version >= 2 ? in.getInt() : -1,
                    version >= 3 ? readRack(in) : null);
        });
    }

    /** No bytes at all are an assignment of nothing. */
    public static Optional<Assignment> readAssignment(ByteString assignment) {
        if (assignment.isEmpty()) {
            return Optional.of(new Assignment(List.of(), ByteString.EMPTY));
        }
        return read(assignment, in -> {
            readVersion(in);
            return new Assignment(readPartitions(in), readBytes(in, in.getInt()));
        });
    }

    /** For a member whose subscription had this version. Partitions of deleted topics are left out. */
    public static ByteString writeAssignment(int version, Collection<PartitionId> partitions, MetadataImage image) {
        Map<String, Set<Integer>> byTopic = new TreeMap<>();
        for (PartitionId partition : partitions) {
            Topic topic = image.topic(partition.topicId());
            if (topic != null) {
                byTopic.computeIfAbsent(topic.name(), name -> new TreeSet<>()).add(partition.index());
            }
        }
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeShort(Math.min(version, LATEST_VERSION));
        out.writeInt(byTopic.size());
        byTopic.forEach((topic, indexes) -> {
            writeString(out, topic);
            out.writeInt(indexes.size());
            indexes.forEach(out::writeInt);
        });
        out.writeInt(NULL_LENGTH);
        return ByteString.copyFrom(out.toByteArray());
    }

    /** In version 0, with no user data. */
    public static ByteString writeSubscription(Collection<String> topics) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeShort(0);
        out.writeInt(topics.size());
        topics.forEach(topic -> writeString(out, topic));
        out.writeInt(NULL_LENGTH);
        return ByteString.copyFrom(out.toByteArray());
    }

    /** Those of the partitions that exist, in the order given. */
    public static Set<PartitionId> resolve(List<TopicPartitions> partitions, MetadataImage image) {
        Set<PartitionId> ids = new LinkedHashSet<>();
        for (TopicPartitions named : partitions) {
            Topic topic = image.topic(named.topic());
            if (topic != null) {
                named.indexes().stream()
                        .filter(index -> topic.partition(index) != null)
                        .forEach(index -> ids.add(new PartitionId(topic.id(), index)));
            }
        }
        return ids;
    }

    private static <T> Optional<T> read(ByteString bytes, Function<ByteBuffer, T> reader) {
        try {
            return Optional.of(reader.apply(bytes.asReadOnlyByteBuffer()));
        } catch (BufferUnderflowException e) {
            return Optional.empty();
        }
    }

    private static int readVersion(ByteBuffer in) {
        return checked(in.getShort(), Short.MAX_VALUE);
    }

    private static List<TopicPartitions> readPartitions(ByteBuffer in) {
        return readList(in, each -> new TopicPartitions(readString(each), readList(each, ByteBuffer::getInt)));
    }

    private static <T> List<T> readList(ByteBuffer in, Function<ByteBuffer, T> element) {
        List<T> elements = new ArrayList<>();
        for (int left = checked(in.getInt(), in.remaining()); left > 0; left--) {
            elements.add(element.apply(in));
        }
        return elements;
    }

    private static @Nullable String readRack(ByteBuffer in) {
        String rack = readString(in);
        return rack.isEmpty() ? null : rack;
    }

    private static String readString(ByteBuffer in) {
        return readBytes(in, in.getShort()).toStringUtf8();
    }

    private static ByteString readBytes(ByteBuffer in, int length) {
        return length == NULL_LENGTH ? ByteString.EMPTY : ByteString.copyFrom(in, checked(length, in.remaining()));
    }

    private static int checked(int number, int max) {
        if (number < 0 || number > max) {
            throw new BufferUnderflowException();
        }
        return number;
    }

    private static void writeString(ByteArrayDataOutput out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        out.writeShort(bytes.length);
        out.write(bytes);
    }
}
