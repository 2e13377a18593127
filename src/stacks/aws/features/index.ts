import type { EksContext } from "../control-plane.ts";
import { autoMode } from "./auto-mode.ts";
import { capabilities } from "./capabilities.ts";
import { hybridNodes } from "./hybrid-nodes.ts";
import { karpenter } from "./karpenter.ts";
import { oidcSignIn } from "./oidc-sign-in.ts";

/** Each declares resources of its own. What it needs of another resource is written where that is declared. */
export const FEATURES: ((context: EksContext) => void)[] = [autoMode, karpenter, hybridNodes, capabilities, oidcSignIn];
