package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.coordinator.ClassicGenerationRecord;
import dev.millrace.proto.coordinator.ClassicMemberRecord;
import dev.millrace.proto.coordinator.ClassicProtocolRecord;
import dev.millrace.runtime.BrokenInvariant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a classic group is stored: an entry for its generation, and one for each member. */
final class Records {
    static final ByteString GENERATION_KEY = ByteString.copyFromUtf8("g");

    private Records() {}

    static Entry ofGeneration(Generation generation, String protocolType, boolean isStable) {
        return new Entry(
                GENERATION_KEY,
                ClassicGenerationRecord.newBuilder()
                        .setGeneration(generation.number())
                        .setProtocolType(protocolType)
                        .setProtocol(generation.protocol())
                        .setLeaderId(generation.leaderId())
                        .setStable(isStable)
                        .build()
                        .toByteString());
    }

    /** With no member, the deletion of its entry. */
    static Entry ofMember(String memberId, @Nullable Member member) {
        ByteString key = ByteString.copyFromUtf8("m" + memberId);
        if (member == null) {
            return new Entry(key, null);
        }
        Profile profile = member.profile;
        var record = ClassicMemberRecord.newBuilder()
                .setMemberId(memberId)
                .setClientId(profile.clientId())
                .setClientHost(profile.clientHost())
                .setSessionTimeoutMs(profile.sessionTimeoutMs())
                .setRebalanceTimeoutMs(profile.rebalanceTimeoutMs())
                .setAssignment(member.assignment);
        if (profile.instanceId() != null) {
            record.setInstanceId(profile.instanceId());
        }
        for (Protocol protocol : profile.protocols()) {
            record.addProtocols(
                    ClassicProtocolRecord.newBuilder().setName(protocol.name()).setMetadata(protocol.metadata()));
        }
        return new Entry(key, record.build().toByteString());
    }

    static ClassicGenerationRecord readGeneration(Entry entry) {
        return read(ClassicGenerationRecord.parser(), entry);
    }

    static ClassicMemberRecord readMember(Entry entry) {
        return read(ClassicMemberRecord.parser(), entry);
    }

    static Profile profileOf(ClassicMemberRecord record) {
        return new Profile(
                record.hasInstanceId() ? record.getInstanceId() : null,
                record.getClientId(),
                record.getClientHost(),
                record.getSessionTimeoutMs(),
                record.getRebalanceTimeoutMs(),
                record.getProtocolsList().stream()
                        .map(protocol -> new Protocol(protocol.getName(), protocol.getMetadata()))
                        .toList());
    }

    private static <T> T read(Parser<T> parser, Entry entry) {
        try {
            return parser.parseFrom(Objects.requireNonNull(entry.value()));
        } catch (InvalidProtocolBufferException e) {
            throw new BrokenInvariant("a classic group's entry " + entry.key() + " cannot be read: " + e.getMessage());
        }
    }
}
