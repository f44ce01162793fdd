package dev.millrace.chaos.sim;

import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.Ping;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A member of a group that reads one topic, with no logic but "handle, then ack". */
final class StubMember extends StubCall<ConsumeRequest, ConsumeResponse> {
    /** As each was assigned, by index. */
    final Map<Integer, GroupOffset> owned = new TreeMap<>();

    /** As "partition@offset". */
    final List<String> records = new ArrayList<>();

    boolean acknowledges = true;

    private long lastId;

    StubMember(SimulatedNode node, Join.Builder join) {
        super(node, GroupServiceGrpc.getConsumeMethod());
        onResponse = this::handle;
        send(ConsumeRequest.newBuilder().setJoin(join).build());
    }

    ConsumeResponse last() {
        return responses.get(responses.size() - 1);
    }

    void acknowledge() {
        send(ConsumeRequest.newBuilder().setAck(lastId).build());
    }

    void ping() {
        send(ConsumeRequest.newBuilder().setPing(Ping.getDefaultInstance()).build());
    }

    void commit(long id, GroupOffset.Builder offset) {
        send(ConsumeRequest.newBuilder()
                .setCommit(Commit.newBuilder().setCommitId(id).addOffsets(offset))
                .build());
    }

    private void handle(ConsumeResponse response) {
        response.getRevokedList().forEach(revoked -> owned.remove(revoked.getPartition()));
        response.getAssignedList().forEach(assigned -> owned.put(assigned.getPartition(), assigned));
        for (var partition : response.getPartitionsList()) {
            if (!owned.containsKey(partition.getPartition())) {
                throw new AssertionError("records of a partition that is not the member's: " + response);
            }
            partition
                    .getRecordsList()
                    .forEach(record -> records.add(partition.getPartition() + "@" + record.getOffset()));
        }
        lastId = Math.max(lastId, response.getId());
        if (acknowledges && response.getId() > 0) {
            acknowledge();
        }
    }
}
