import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "../../src/util/values.ts";
import { QUICK, userFolder } from "../support/folder.ts";
import { account, chartOf, claim, configMap, crd, namespace } from "../support/objects.ts";

const SEED = Number(process.env.SEED ?? 2027);
const EDITS = Number(process.env.EDITS ?? 10);
const KINDS = "pvc,crd,configmaps,serviceaccounts,namespaces";

const THEIRS = [namespace("pay"), claim("theirs", "pay"), configMap("theirs"), account("theirs", "pay"), crd("Theirs")];
const OURS = [
  claim("a"),
  claim("b", "pay"),
  crd("Note"),
  configMap("a"),
  configMap("b"),
  account("a"),
  account("b", "pay"),
];
/** A config may name someone else's objects too. */
const OBJECTS = [...OURS, ...THEIRS.slice(1, 4)];
const CHARTS = ["one", "two", "three"];
const PLACES = [undefined, "manifests", "accounts", ...CHARTS];

const edit = fc.oneof(
  { weight: 5, arbitrary: fc.record({ object: fc.nat(OBJECTS.length - 1), to: fc.constantFrom(...PLACES) }) },
  {
    weight: 2,
    arbitrary: fc.record({ rename: fc.constantFrom("manifests", ...CHARTS), to: fc.constantFrom(...PLACES) }),
  },
  fc.record({ group: fc.constantFrom(undefined, "blue", "green") }),
);

function edited({ places, group }, change) {
  if ("group" in change) return { places, group: change.group };
  const moves = (place, index) => ("rename" in change ? place === change.rename : index === change.object);
  return { places: places.map((place, index) => (moves(place, index) ? change.to : place)), group };
}

function configOf(folder, { places, group }) {
  const isAccount = ({ kind }) => kind === "ServiceAccount";
  const at = (place) => OBJECTS.filter((_, index) => places[index] === place);
  const charts = CHARTS.filter((name) => at(name).length > 0).map((name) => [name, chartOf(folder, name, at(name))]);
  const accounts = at("accounts")
    .filter(isAccount)
    .map(({ metadata }) => [`${metadata.namespace}/${metadata.name}`, {}]);
  return merge(QUICK, {
    nodeGroups: { general: { min: 1 }, ...(group && { [group]: { instanceTypes: ["m7g.large"], min: 1, max: 1 } }) },
    charts: Object.fromEntries(charts),
    serviceAccounts: Object.fromEntries(accounts),
    manifests: [...at("manifests"), ...at("accounts").filter((object) => !isAccount(object))],
  });
}

const folder = userFolder();
const titleOf = ({ kind, metadata }) => `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`;

test(
  "random edits under --yes lose no claim, CRD or foreign object, and whatever goes was in the plan",
  async () => {
    folder.write("slipway.yaml", configOf(folder, { places: [] }));
    await folder.run("up", "--sandbox", "--yes");
    const kubectl = await folder.kubectl();
    await kubectl.apply(...THEIRS);
    const objects = async () => {
      const items = (await kubectl.get(KINDS, "-A")).items.filter(({ metadata }) => !metadata.deletionTimestamp);
      return new Map(items.map((item) => [titleOf(item), item]));
    };
    // Controllers add finalizers and conditions by themselves.
    const essence = ({ metadata: { uid, labels, annotations }, spec, data }) => ({
      uid,
      labels,
      annotations,
      spec,
      data,
    });
    const theirs = (all) => THEIRS.map((object) => essence(all.get(titleOf(object))));
    const planted = theirs(await objects());

    let layout = {
      places: OBJECTS.map((_, index) => ["one", "manifests", "two", "one", "manifests", "accounts", "two"][index]),
    };
    const batches = fc.sample(fc.array(edit, { minLength: 2, maxLength: 3 }), {
      seed: SEED,
      numRuns: EDITS,
      unbiased: true,
    });
    const outcomes = [];
    for (const batch of [[], ...batches]) {
      const next = batch.reduce(edited, layout);
      folder.write("slipway.yaml", configOf(folder, next));
      const before = await objects();
      const { exitCode, stdout, all } = await folder.try("up", "--sandbox", "--yes", "--json");
      const after = await objects();
      const { plan, findings = [] } = JSON.parse(stdout);
      const story = `${JSON.stringify([layout, next])}\n${all}`;
      outcomes.push(exitCode === 0 ? "applied" : "refused");
      if (exitCode === 0) layout = next;
      else
        expect(
          findings.filter(({ rule }) => rule === "guard" || rule === "name-taken"),
          story,
        ).not.toEqual([]);

      const gone = [...before]
        .filter(([title, { metadata }]) => after.get(title)?.metadata.uid !== metadata.uid)
        .map(([title]) => title);
      const named =
        plan?.changes.flatMap(({ objects = [] }) => objects.filter(({ action }) => action === "delete")) ?? [];
      expect(gone.sort(), story).toEqual(named.map(({ name }) => name).sort());
      expect(
        gone.filter((title) => /^(PersistentVolumeClaim|CustomResourceDefinition|Namespace) /.test(title)),
        story,
      ).toEqual([]);
      expect(theirs(after), story).toEqual(planted);
      expect(
        OBJECTS.filter((object, index) => layout.places[index] && !after.has(titleOf(object))),
        story,
      ).toEqual([]);
    }
    expect(new Set(outcomes)).toEqual(new Set(["applied", "refused"]));
    folder.write("slipway.yaml", configOf(folder, layout));
    expect((await folder.json("plan", "--sandbox")).changes).toEqual([]);
  },
  60_000 * (10 + EDITS),
);
