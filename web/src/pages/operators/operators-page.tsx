import type { Scorecard, Status } from "../../api/types.js";
import { Page } from "../../ui/layout.js";
import { Pager, usePaged } from "../../ui/pager.js";
import { Empty, Loaded } from "../../ui/states.js";
import { OperatorCard } from "./scorecard.js";

export function OperatorsPage({ status }: { status: Status }) {
  const scores = usePaged<Scorecard>("scores", { limit: 10 });
  const isOwn = (card: Scorecard) =>
    status.networks.some(({ id, operator }) => id === card.network && operator === card.operator);
  return (
    <Page
      title="Operators"
      note="700 points for availability and 300 for latency. Anyone can reproduce a score from the ledger."
      actions={<Pager of={scores} />}
    >
      <Loaded query={scores}>
        {({ items }) =>
          items.length === 0 ? (
            <div class="card">
              <Empty icon="operators" title="No operator to score yet">
                Each one whose worker this daemon runs or verifies gets a scorecard.
              </Empty>
            </div>
          ) : (
            items.map((card) => <OperatorCard key={`${card.network} ${card.operator}`} card={card} own={isOwn(card)} />)
          )
        }
      </Loaded>
    </Page>
  );
}
