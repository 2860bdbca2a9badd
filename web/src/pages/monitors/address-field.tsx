import type { Status } from "../../api/types.js";
import { abbreviate, isAddress } from "../../format/text.js";
import { Field } from "../../ui/field.js";
import type { Editing } from "./draft.js";
import { addressesIn, linkWithoutAddress, networkIn } from "./pasted.js";

interface AddressProps extends Editing {
  name: "contract" | "parties" | "holder";
  label: string;
  placeholder: string;
  networks: Status["networks"];
}

/** Takes addresses or an explorer's links to them. A link that names one of the daemon's networks selects it. */
export function AddressField({ name, draft, change, networks, label, placeholder }: AddressProps) {
  const passphraseOf = (id: string) => networks.find((network) => network.id === id)?.passphrase;
  const onChange = (text: string) => {
    const { passphrase } = networkIn(text) ?? {};
    const linked =
      passphrase !== passphraseOf(draft.network) && networks.find((each) => each.passphrase === passphrase);
    change({ [name]: text, ...(linked && { network: linked.id }) });
  };
  return <Field label={label} kind="code" placeholder={placeholder} value={draft[name]} onChange={onChange} />;
}

/** Says what was made of a link. */
export function LinkNote({ text, network }: { text: string; network?: Status["networks"][number] }) {
  const linked = networkIn(text);
  const [address = "", ...others] = addressesIn(text);
  if (linkWithoutAddress(text))
    return <p class="hint warn toned">That link has no contract's or account's address in it.</p>;
  if (linked && network && linked.passphrase !== network.passphrase) {
    return (
      <p class="hint warn toned">
        That link is about {linked.name}, and this monitor reads {network.id}.
      </p>
    );
  }
  const isFromLink = text.includes("/") && others.length === 0 && isAddress(address);
  return isFromLink ? <p class="hint muted">The link is to {abbreviate(address)}.</p> : null;
}
