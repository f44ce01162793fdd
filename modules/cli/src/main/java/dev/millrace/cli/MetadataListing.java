package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.metadata.MetadataEntry;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.proto.metadata.Uuid;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.raft.StoredLog;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;

/** Prints stored metadata as it is read, one JSON object for each record. Fields are named as in the .proto files. */
final class MetadataListing implements StoredLog.Listener {
    private final OutputStream out;
    private final List<String> flaws = new ArrayList<>();

    MetadataListing(OutputStream out) {
        this.out = out;
    }

    List<String> flaws() {
        return flaws;
    }

    @Override
    public void snapshot(SnapshotBody snapshot) throws IOException {
        print(line("snapshot")
                .add("end", snapshot.getTip().getEnd())
                .add("term", snapshot.getTip().getTerm())
                .value("membership", plain(snapshot.getMembership())));
        for (ByteString chunk : snapshot.getChunksList()) {
            printRecords(chunk, "The snapshot", kind -> line(kind).flag("in_snapshot", true));
        }
    }

    @Override
    public void log(HardState state, long start, long end, long committedEnd) throws IOException {
        print(line("log")
                .add("start", start)
                .add("end", end)
                .add("committed_end", committedEnd)
                .value("state", plain(state)));
    }

    @Override
    public void entry(long offset, Entry entry, boolean isCommitted) throws IOException {
        Function<String, FieldLine> head = kind ->
                line(kind).add("offset", offset).add("term", entry.getTerm()).value("committed", isCommitted);
        switch (entry.getContentCase()) {
            case DATA -> printRecords(entry.getData(), "The entry at offset " + offset, head);
            case MEMBERSHIP -> print(head.apply("membership").value("value", plain(entry.getMembership())));
            case CONTENT_NOT_SET -> print(head.apply("term_opened"));
        }
    }

    @Override
    public void flaw(String what) {
        flaws.add(what);
    }

    private void printRecords(ByteString entry, String place, Function<String, FieldLine> head) throws IOException {
        try {
            for (MetadataRecord record : MetadataEntry.parseFrom(entry).getRecordsList()) {
                if (record.getAllFields().isEmpty()) {
                    print(head.apply("unknown")); // A later release wrote it.
                }
                for (var kind : record.getAllFields().entrySet()) {
                    print(head.apply(kind.getKey().getName()).value("value", plain(kind.getValue())));
                }
            }
        } catch (InvalidProtocolBufferException e) {
            flaw(place + " holds bytes that are no metadata records");
        }
    }

    /** In the forms that {@link FieldLine#value} takes. Unlike Protobuf's own JSON, numbers and UUIDs read as such. */
    private static Object plain(Object value) {
        if (value instanceof Uuid id) {
            return Protos.decode(id).toString();
        } else if (value instanceof Identity node) {
            return FieldLine.nested()
                    .add("node_id", node.getNodeId())
                    .add("storage_id", new UUID(node.getStorageHigh(), node.getStorageLow()).toString());
        } else if (value instanceof Message message) {
            return fields(message);
        } else if (value instanceof List<?> items) {
            return items.stream().map(MetadataListing::plain).toList();
        }
        return value instanceof EnumValueDescriptor constant ? constant.getName() : value;
    }

    /** Zeros are shown, since partition 0 and leader 0 mean something. */
    private static FieldLine fields(Message message) {
        FieldLine object = FieldLine.nested();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            if (field.isMapField()) {
                object.value(field.getName(), map((List<?>) message.getField(field)));
            } else if (!field.hasPresence() || message.hasField(field)) {
                object.value(field.getName(), plain(message.getField(field)));
            }
        }
        return object;
    }

    private static FieldLine map(List<?> entries) {
        Map<String, Object> sorted = new TreeMap<>();
        for (Object each : entries) {
            Message entry = (Message) each;
            List<FieldDescriptor> keyAndValue = entry.getDescriptorForType().getFields();
            sorted.put(entry.getField(keyAndValue.get(0)).toString(), plain(entry.getField(keyAndValue.get(1))));
        }
        FieldLine object = FieldLine.nested();
        sorted.forEach(object::value);
        return object;
    }

    private static FieldLine line(String kind) {
        return FieldLine.of(kind, true);
    }

    private void print(FieldLine line) throws IOException {
        out.write((line + "\n").getBytes(UTF_8));
    }
}
