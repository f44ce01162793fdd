package dev.millrace.kafka;

import dev.millrace.coordinator.GroupListing;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResultCollection;

/** Deletes groups that have no members, with their offsets. */
final class DeleteGroupsHandler implements Handler<DeleteGroupsRequestData> {
    private final Service service;

    DeleteGroupsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DeleteGroupsRequestData newRequest() {
        return new DeleteGroupsRequestData();
    }

    @Override
    public void handle(DeleteGroupsRequestData request, Exchange exchange) {
        Countdown.forEachDistinct(
                request.groupsNames(),
                service.localGroups()::delete,
                (name, outcome) -> toWire(outcome, exchange).setGroupId(name),
                results -> {
                    var table = new DeletableGroupResultCollection(TopicRequests.tableSize(results.size()));
                    table.addAll(results);
                    exchange.answer(new DeleteGroupsResponseData().setResults(table));
                });
    }

    private static DeletableGroupResult toWire(Result<GroupListing> outcome, Exchange exchange) {
        return outcome.isOk()
                ? new DeletableGroupResult()
                : new DeletableGroupResult()
                        .setErrorCode(exchange.report(GroupErrors.of(outcome.failure())))
                        .setErrorMessage(outcome.failure().message());
    }
}
