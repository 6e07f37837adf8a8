"""A stored search, as the API gives it."""

from warmer.v1 import search_pb2 as pb
from warmer_server.service.searches import states
from warmer_server.service.views.view import CatalogView
from warmer_server.store.searches import expiry_of
from warmer_server.store.v1.records_pb2 import QueryRecord, SearchRecord

_SETTLED_FOR_A_GUESS = (pb.SEARCH_STATE_CONFIDENT, pb.SEARCH_STATE_OUT_OF_SCREENS)


def reply(search: SearchRecord, view: CatalogView, now: int) -> pb.Search:
    settings, id_of, metadata_of = search.settings, view.table.id_of, view.public_metadata
    message = pb.Search(
        id=search.id,
        catalog=settings.catalog,
        state=states.state_at(search, now),
        screens=len(search.queries),
        metadata_json=settings.metadata_json,
        labels=settings.labels,
        model_version=search.queries[-1].model_version if search.queries else 0,
        catalog_revision=search.catalog_revision,
    )
    message.create_time.FromMilliseconds(search.create_time)
    message.update_time.FromMilliseconds(search.update_time)
    message.expire_time.FromMilliseconds(expiry_of(search))
    if message.state == pb.SEARCH_STATE_OPEN:
        query = search.queries[-1]
        message.query.id = states.query_id_text(query.id)
        message.query.votes_needed = settings.votes - len(query.votes)
        for slot in query.shown:
            message.query.items.add(id=id_of(slot), metadata_json=metadata_of(slot))
    if (place := states.last_answered(search)) is not None:
        message.last_answered_query_id = states.query_id_text(search.queries[place].id)
    for guess in search.guesses:
        message.guesses.add(
            id=id_of(guess.slot),
            metadata_json=metadata_of(guess.slot),
            probability=guess.probability if guess.HasField("probability") else None,
        )
    if search.HasField("target"):
        slot = search.target
        message.result.CopyFrom(
            pb.Guess(id=id_of(slot), metadata_json=metadata_of(slot), probability=1)
        )
    elif search.state in _SETTLED_FOR_A_GUESS and message.guesses:
        message.result.CopyFrom(message.guesses[0])
    return message


def full_reply(search: SearchRecord, view: CatalogView, now: int) -> pb.Search:
    """The reply, with the settings and the history."""
    message = reply(search, view, now)
    message.settings.CopyFrom(search.settings)
    message.history.extend(_screen(query, view) for query in search.queries)
    return message


def _screen(query: QueryRecord, view: CatalogView) -> pb.Screen:
    id_of = view.table.id_of
    screen = pb.Screen(
        query_id=states.query_id_text(query.id),
        shown=map(id_of, query.shown),
        model_version=query.model_version,
    )
    screen.create_time.FromMilliseconds(query.create_time)
    for vote in query.votes:
        answer = screen.answers.add(
            closest=map(id_of, vote.picks),
            found=id_of(vote.found) if vote.HasField("found") else "",
            skip=not vote.picks and not vote.HasField("found"),
            respondent=vote.respondent,
            late=vote.late,
        )
        answer.create_time.FromMilliseconds(vote.create_time)
        if vote.HasField("milliseconds_taken"):
            answer.time_taken.FromMilliseconds(vote.milliseconds_taken)
    return screen
