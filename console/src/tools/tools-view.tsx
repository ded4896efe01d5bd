import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLive, useTools } from '../api/queries';
import type { Page, Source } from '../api/wire';
import { Empty, Loaded } from '../ui/states';
import { View } from '../ui/view';
import { SourceTable } from './source-table';
import { ToolList } from './tool-list';
import { ToolView } from './tool-view';

export function ToolsView({ name }: { name?: string }): ReactNode {
  const query = useTools();
  // Health needs `config:read`, and the list does without it.
  const sources = useLive<Page<Source>>('/sources', 5).data?.items ?? [];
  const tool = query.data?.find((candidate) => candidate.name === name);
  return (
    <div className={name ? 'tools chosen' : 'tools'}>
      {query.data && <ToolList tools={query.data} sources={sources} current={name} />}
      {tool ? (
        <ToolView key={tool.name} tool={tool} />
      ) : (
        <View title="Tools" lead="Pick a tool from the list to read its schema and try it.">
          <Loaded query={query}>
            {(tools) => (
              <>
                {name && (
                  <Empty title={`There is no tool named ${name}`}>
                    Its source may be down, or your token may lack its scopes. Pick another from the list.
                  </Empty>
                )}
                {tools.length + sources.length > 0 ? (
                  <SourceTable tools={tools} sources={sources} />
                ) : (
                  <Empty Icon={Wrench} title="No tools yet">
                    Add <code>tools</code>, <code>mcpServers</code> or <code>openapi</code> to toolbooth.yaml
                    and restart Toolbooth.
                  </Empty>
                )}
              </>
            )}
          </Loaded>
        </View>
      )}
    </div>
  );
}
