import { allSubnets, type Capacity } from "../../estimate/capacity/index.ts";
import type { Cluster } from "../../model/cluster.ts";
import { natSubnets, type Subnet, type Tier } from "../../model/network.ts";
import { groupBy, unique } from "../../util/values.ts";
import { figure } from "../figures.ts";
import { type Content, code, html, joined, type Markup, meter, muted } from "./markup.ts";
import { type Resident, residentsOf } from "./residents.ts";

const TIERS: Record<Tier, string> = {
  public: "Public",
  private: "Private",
  pods: "Pods",
  "control-plane": "Control plane",
};
const UNKNOWN_ZONE = "Zone not known yet";
/** With more in one box than this, they stand in columns and say less. */
const FEW = 6;

/** Something that stretches over the columns from `from` to `to`. */
interface Piece {
  from: number;
  to: number;
  tone: string;
  content: Content;
}

function zoneName({ zone }: Subnet): string {
  return zone?.name ?? zone?.id ?? UNKNOWN_ZONE;
}

/** A column for each zone and a row for each tier, with what runs in a tier under its subnets. */
export function zoneGrid(cluster: Cluster, capacity: Capacity): Markup {
  const subnets = allSubnets(cluster);
  const zones = subnets.length > 0 ? unique(subnets.map(zoneName)).sort() : [UNKNOWN_ZONE];
  const columnOf = (subnet: Subnet): number => zones.indexOf(zoneName(subnet));
  const places = [
    ...groupBy(residentsOf(cluster), (each) => [each.kind, ...each.subnets.map(({ key }) => key)].join()).values(),
  ];

  const rows = (Object.keys(TIERS) as Tier[]).flatMap((tier) => {
    const own = subnets.filter((subnet) => subnet.tier === tier);
    const cells = own.map((subnet) => {
      const column = columnOf(subnet);
      return { from: column, to: column, tone: tier, content: subnetBox(subnet, cluster, capacity) };
    });
    const above = places.filter(([first]) => (first.subnets[0]?.tier ?? "private") === tier);
    const boxes = above.map((residents) => {
      const [{ subnets: used, tone }] = residents;
      const columns = used.length > 0 ? used.map(columnOf) : [0, zones.length - 1];
      const [from, to] = [Math.min(...columns), Math.max(...columns)];
      // A box cannot have a gap, so it says in words where its stretch does not tell.
      const covered = own.filter((subnet) => columnOf(subnet) >= from && columnOf(subnet) <= to);
      const exact = used.length === 0 || (covered.length === used.length && used.every((each) => each.tier === tier));
      return { from, to, tone, content: residentBox(residents, exact) };
    });
    return [...packed(cells), ...packed(boxes)];
  });

  const idOf = (name: string): string | undefined => subnets.find(({ zone }) => zone?.name === name)?.zone?.id;
  const layout = `grid-template-columns:repeat(${zones.length},minmax(106px,1fr));grid-template-rows:20px repeat(${Math.max(rows.length, 1)},auto) 0`;
  return html`<div class="scroll"><div class="zones" style="${layout}">
    ${zones.map(
      (name, column) =>
        html`<div class="zone" style="grid-area:1/${column + 1}/-1"><b>${name}</b> <span class="muted wide">${idOf(name)}</span></div>\n`,
    )}${rows.map((pieces, row) =>
      pieces.map(
        ({ from, to, tone, content }) =>
          html`<div class="box ${tone}" style="grid-area:${row + 2}/${from + 1}/auto/${to + 2}">${content}</div>\n`,
      ),
    )}</div></div>`;
}

/** Puts each piece in the first row that has room for it. */
function packed(pieces: Piece[]): Piece[][] {
  const rows: Piece[][] = [];
  for (const piece of pieces) {
    const row = rows.find((others) => others.every(({ from, to }) => to < piece.from || from > piece.to));
    if (row) row.push(piece);
    else rows.push([piece]);
  }
  return rows;
}

function subnetBox(subnet: Subnet, cluster: Cluster, capacity: Capacity): Markup {
  const { key, tier, id, cidr } = subnet;
  const { addresses, needed = 0 } = capacity.subnets.find(({ name }) => name === key) ?? {};
  const use =
    addresses !== undefined &&
    (needed > 0 ? `${figure(needed)} of ${figure(addresses)} addresses` : `${figure(addresses)} addresses`);
  const hasNat = natSubnets(cluster.network).includes(subnet);
  return html`<div class="title"><b>${isSorted(subnet, cluster) ? TIERS[tier] : "Subnet"}</b>${cidr && code(cidr)}</div>
    ${id && html`<p>${code(id)}</p>`}
    <div class="title">${use && muted(use)}${hasNat ? html`<b>NAT gateway</b>` : muted(wayOut(subnet, cluster))}</div>
    ${addresses !== undefined && needed > 0 && meter(needed, addresses)}`;
}

/** Until the lock has its route table, a subnet is known to be private or public only if the config says so. */
function isSorted({ id, cidr, tier }: Subnet, { config: { network } }: Cluster): boolean {
  return Boolean(cidr) || tier !== "private" || Boolean(network.privateSubnets?.includes(id ?? ""));
}

function wayOut({ tier, zone }: Subnet, { network }: Cluster): string | undefined {
  if (!network.owned || (tier !== "private" && tier !== "pods")) return undefined;
  const gateways = natSubnets(network);
  const gateway = gateways.find((each) => each.zone?.key === zone?.key) ?? gateways[0];
  return gateway ? `out by NAT in ${gateway.zone?.key}` : "no route out";
}

function residentBox(residents: [Resident, ...Resident[]], exact: boolean): Markup {
  const few = residents.length <= FEW;
  const { kind, subnets } = residents[0];
  const tiers = unique(subnets.map(({ tier }) => `${tier} `)).join("and ");
  const where = exact
    ? `in the ${tiers}subnets above`
    : `only in ${subnets.map((subnet) => subnet.id ?? zoneName(subnet)).join(", ")}`;
  const members = residents.map(
    ({ name, summary, details }) => html`<p><b>${name}</b> ${muted(joined([summary, ...(few ? details : [])]))}</p>\n`,
  );
  return html`<div class="title"><b>${kind}</b>${subnets.length > (exact ? 1 : 0) && muted(where)}</div><div class="members${few && " few"}">${members}</div>`;
}
