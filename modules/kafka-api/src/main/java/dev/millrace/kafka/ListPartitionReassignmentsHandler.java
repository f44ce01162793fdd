package dev.millrace.kafka;

import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;

/** Says that no partition is moving, since replicas stay where they were placed. The topics tool asks. */
final class ListPartitionReassignmentsHandler implements Handler<ListPartitionReassignmentsRequestData> {
    @Override
    public ListPartitionReassignmentsRequestData newRequest() {
        return new ListPartitionReassignmentsRequestData();
    }

    @Override
    public void handle(ListPartitionReassignmentsRequestData request, Exchange exchange) {
        exchange.answer(new ListPartitionReassignmentsResponseData().setErrorMessage(null));
    }
}
