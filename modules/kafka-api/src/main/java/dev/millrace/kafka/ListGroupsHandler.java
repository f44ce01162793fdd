package dev.millrace.kafka;

import dev.millrace.coordinator.GroupListing;
import dev.millrace.service.Service;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;

/** Lists the groups that this node coordinates. Clients ask every broker. */
final class ListGroupsHandler implements Handler<ListGroupsRequestData> {
    private final Service service;

    ListGroupsHandler(Service service) {
        this.service = service;
    }

    @Override
    public ListGroupsRequestData newRequest() {
        return new ListGroupsRequestData();
    }

    @Override
    public void handle(ListGroupsRequestData request, Exchange exchange) {
        Predicate<String> states = filter(request.statesFilter());
        Predicate<String> types = filter(request.typesFilter());
        service.localGroups().list(outcome -> {
            var response = new ListGroupsResponseData();
            if (outcome.isOk()) {
                response.setGroups(outcome.value().stream()
                        .map(ListGroupsHandler::toWire)
                        .filter(group -> states.test(group.groupState()) && types.test(group.groupType()))
                        .toList());
            } else {
                // Clients ask again only if they are told that it is loading, or not available.
                KafkaError error = GroupErrors.of(outcome.failure());
                response.setErrorCode(exchange.report(
                        error == KafkaError.NOT_COORDINATOR ? KafkaError.COORDINATOR_LOAD_IN_PROGRESS : error));
            }
            exchange.answer(response);
        });
    }

    /** An empty one passes everything. */
    private static Predicate<String> filter(List<String> words) {
        Set<String> wanted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        words.forEach(word -> wanted.add(word.strip()));
        return word -> wanted.isEmpty() || wanted.contains(word);
    }

    private static ListedGroup toWire(GroupListing group) {
        return new ListedGroup()
                .setGroupId(WireText.fit(group.name()))
                .setProtocolType(group.protocolType())
                .setGroupState(GroupStates.name(group.state()))
                .setGroupType(GroupStates.name(group.kind()));
    }
}
